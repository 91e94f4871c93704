//! Loading a class's supertypes. Threads that enter a circular hierarchy at different classes would each hold the
//! lock for one name and wait for the next, so whoever closes the circle gets the error instead.

use ijen_classfile::mutf8;
use parking_lot::Mutex;

use crate::errors::CLASS_CIRCULARITY;
use crate::{ClassRef, JResult, Loader, Thread};

#[derive(Clone, PartialEq, Eq)]
struct Request {
    class: Box<[u8]>,
    supertype: Box<[u8]>,
}

/// The supertypes that the definitions in progress in one loader are waiting for.
#[derive(Default)]
pub(super) struct Awaited(Mutex<Vec<Request>>);

impl Awaited {
    /// Refuses a request whose supertype is itself waiting for the class.
    fn add(&self, request: &Request) -> bool {
        let mut requests = self.0.lock();
        let awaited_by = |name: &&[u8]| requests.iter().find(|it| *it.class == **name).map(|it| &*it.supertype);
        let chain = std::iter::successors(Some(&*request.supertype), awaited_by);
        let is_circular = chain.take(requests.len() + 1).any(|name| *name == *request.class);
        if !is_circular {
            requests.push(request.clone());
        }
        !is_circular
    }

    fn remove(&self, request: &Request) {
        let mut requests = self.0.lock();
        let index = requests.iter().rposition(|other| other == request).expect("the request was added");
        requests.remove(index);
    }
}

impl Thread {
    pub(crate) fn load_supertype(
        &mut self,
        loader: &'static Loader,
        class: &[u8],
        supertype: &[u8],
    ) -> JResult<ClassRef> {
        if let Some(loaded) = loader.find_initiated(supertype) {
            return Ok(loaded);
        }
        let request = Request { class: class.into(), supertype: supertype.into() };
        if !loader.awaited.add(&request) {
            return Err(self.throw(CLASS_CIRCULARITY, mutf8::to_str(supertype)));
        }
        let loaded = self.load_class(loader, supertype);
        loader.awaited.remove(&request);
        loaded
    }
}
