//! Nests: the classes that may use each other's private members (JVMS 5.4.4).

use ijen_classfile::{Table, mutf8};

use super::{Failure, Linker, Linking};
use crate::ClassRef;

/// Why the class is its own host although it names another, once its host has been asked for.
pub(super) fn failed_claim(class: ClassRef) -> Option<String> {
    class.cohort().sites.lock().failed_claims.get(&class).cloned()
}

fn objection(host: ClassRef, class: ClassRef) -> Option<&'static str> {
    let members = Table::<u16>::from_bytes(&host.nest_members);
    if !host.same_package(&class) {
        Some("types are in different packages")
    } else if host.is_array() {
        Some("host is not an instance class")
    } else if !members.iter().any(|index| *host.pool().class_name(index) == *class.name) {
        Some("current type is not listed as a nest member")
    } else {
        None
    }
}

impl Linker<'_> {
    /// A class whose claim fails is its own host.
    pub(super) fn nest_host(&mut self, class: ClassRef) -> Linking<ClassRef> {
        if let Some(host) = class.nest_host.load() {
            return Ok(host);
        }
        let host = match class.nest_host_index {
            0 => class,
            index => self.check_claim(class, index)?.unwrap_or_else(|reason| {
                class.cohort().sites.lock().failed_claims.insert(class, reason);
                class
            }),
        };
        Ok(class.nest_host.publish(host))
    }

    /// The host that the pool's entry `index` names, or the reason why it is none.
    fn check_claim(&mut self, class: ClassRef, index: u16) -> Linking<Result<ClassRef, String>> {
        let host = match self.class(class, index) {
            Err(Failure::Thrown(thrown)) if !self.thread()?.is_pending("java/lang/VirtualMachineError") => {
                let thread = self.thread()?;
                let error = thread.describe_exception(thread.catch(thrown));
                let name = mutf8::to_str(class.pool().class_name(index));
                return Ok(Err(format!("Nest host resolution of {class} with host {name} failed: {error}")));
            }
            host => host?,
        };
        let Some(objection) = objection(host, class) else { return Ok(Ok(host)) };
        let [class, host] = [class, host].map(|class| format!("{class} (loader: {})", class.loader()));
        Ok(Err(format!("Type {class} is not a nest member of type {host}: {objection}")))
    }
}
