//! Bytecode verification (JVMS 4.10).
//!
//! One abstract machine executes instructions on types. `check` drives it along a `StackMapTable`; `infer` drives it to
//! a fixed point, for old class files and for the writer, which makes its frames from the result.

mod check;
mod details;
mod execute;
mod frame;
mod infer;
mod members;
mod operands;
mod subroutines;
mod types;

pub(crate) use infer::{Inferred, infer_frames};

use crate::analysis::MethodView;
use crate::symbolic::Hierarchy;
use crate::{ClassError, ClassFile, ErrorKind, InlinedCode, Method, Opcode, mutf8};
use details::Reason;
use execute::Machine;
use types::Types;

/// What verification asks about other classes. The loader of the class under verification loads them, unlinked.
pub trait Classes {
    fn is_interface(&mut self, name: &[u8]) -> Result<bool, LoadFailed>;

    /// Compares classes, not names: another loader's class may be called `superclass` too.
    fn is_subclass(&mut self, name: &[u8], superclass: &[u8]) -> Result<bool, LoadFailed>;

    /// The names of a class's superclasses, nearest first.
    fn superclasses(&mut self, name: &[u8]) -> Result<Vec<Vec<u8>>, LoadFailed>;

    /// Whether looking the member up from `class`, a superclass of the class under verification, finds one that is
    /// protected and declared in another run-time package. Only method descriptors start with `(`.
    fn is_protected_elsewhere(&mut self, class: &[u8], name: &[u8], descriptor: &[u8]) -> Result<bool, LoadFailed>;
}

/// A class could not be loaded. The implementation of [`Classes`] keeps the reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoadFailed;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VerifyFailure {
    Rejected(ClassError),
    LoadFailed,
}

/// A failure on its way up, before its location is known.
#[derive(Debug)]
pub(crate) enum Fault {
    Verify {
        message: String,
        reason: Option<Reason>,
    },
    Format(String),
    /// A `StackMapTable` that cannot be decoded, which even version 50 does not get away with.
    Undecodable(crate::StackMapError),
    LoadFailed,
}

impl From<LoadFailed> for Box<Fault> {
    fn from(_: LoadFailed) -> Self {
        Box::new(Fault::LoadFailed)
    }
}

pub(crate) type Checked<T = ()> = Result<T, Box<Fault>>;

#[cold]
pub(crate) fn reject<T>(message: impl Into<String>) -> Checked<T> {
    Err(Box::new(Fault::Verify { message: message.into(), reason: None }))
}

#[cold]
fn reject_for<T>(message: impl Into<String>, reason: Reason) -> Checked<T> {
    Err(Box::new(Fault::Verify { message: message.into(), reason: Some(reason) }))
}

#[inline]
fn require(condition: bool, message: &'static str) -> Checked {
    if condition { Ok(()) } else { reject(message) }
}

#[cold]
fn malformed<T>(message: impl ToString) -> Checked<T> {
    Err(Box::new(Fault::Format(message.to_string())))
}

/// The first version with `StackMapTable`. It alone falls back to inference.
pub(crate) const FIRST_VERSION_WITH_FRAMES: u16 = 50;

/// Verifies every method of a class that was parsed with all format checks.
///
/// `name` is the one the VM gave the class. For a hidden class it is not the one in the file, which means another class
/// wherever it is spelled out.
pub fn verify(class: &ClassFile, name: &[u8], classes: &mut dyn Classes) -> Result<(), VerifyFailure> {
    let mut types = Types::new(class.pool(), name, class.super_name(), classes);
    types.set_this_entry(class.this_class);
    let may_fall_back = std::cell::Cell::new(class.major_version == FIRST_VERSION_WITH_FRAMES);
    let mut verify_all = |by_inference: bool| {
        types.has_old_rules = by_inference;
        class.methods.iter().try_for_each(|method| {
            let (Some(view), Some(code)) = (MethodView::of(class.pool(), method), &method.code) else { return Ok(()) };
            let mut machine = Machine::new(&mut types, Some(class), view, method.name);
            let outcome = if by_inference { machine.verify_by_inference() } else { machine.check(code, None) };
            outcome.map_err(|fault| {
                may_fall_back.set(may_fall_back.get() && !matches!(*fault, Fault::Undecodable(_)));
                let (bci, mut again) = (machine.bci, Machine::new(machine.types, Some(class), view, method.name));
                let details = |reason| again.details(method, bci, reason);
                locate(*fault, class, method, by_inference, details)
            })
        })
    };
    match verify_all(class.major_version < FIRST_VERSION_WITH_FRAMES) {
        Err(VerifyFailure::Rejected(first)) if may_fall_back.get() => verify_all(true).map_err(|second| match second {
            // HotSpot throws the second verifier's error with the first one's message.
            VerifyFailure::Rejected(second) => VerifyFailure::Rejected(ClassError { kind: second.kind, ..first }),
            VerifyFailure::LoadFailed => second,
        }),
        outcome => outcome,
    }
}

/// A method's code with its subroutines inlined. `None` if it has none, or if they are so broken that [`verify`] refuses
/// the class. Loads nothing, and may be called before verification.
pub fn inline_subroutines(class: &ClassFile, method: &Method) -> Option<InlinedCode> {
    let code = method.code.as_ref().filter(|_| class.major_version <= FIRST_VERSION_WITH_FRAMES)?;
    [Opcode::Jsr, Opcode::JsrW, Opcode::Ret].iter().find(|&&opcode| code.bytecode.contains(&(opcode as u8)))?;
    let mut no_classes = Hierarchy(&[]);
    let mut types = Types::new(class.pool(), class.name(), class.super_name(), &mut no_classes);
    let view = MethodView::of(class.pool(), method)?;
    let has_subroutines = Machine::new(&mut types, None, view, method.name).check_constraints().ok()?;
    has_subroutines.then(|| crate::subroutines::inline(view, code.line_numbers()).ok())?
}

/// Words a fault as HotSpot's two verifiers do.
fn locate(
    fault: Fault,
    class: &ClassFile,
    method: &Method,
    by_inference: bool,
    details: impl FnOnce(Option<Reason>) -> String,
) -> VerifyFailure {
    let [class, name, descriptor] = [class.name(), method.name, method.descriptor].map(mutf8::to_str);
    let (kind, message) = match fault {
        Fault::LoadFailed => return VerifyFailure::LoadFailed,
        Fault::Undecodable(error) => (ErrorKind::ClassFormat, error.to_string()),
        Fault::Format(message) => {
            let name = format!("{}.{name}", class.replace('/', "."));
            let method = crate::MethodDescriptor(method.descriptor).as_in_source(&name);
            (ErrorKind::ClassFormat, format!("{message} in method '{method}'"))
        }
        Fault::Verify { message, .. } if by_inference => {
            (ErrorKind::Verify, format!("(class: {class}, method: {name} signature: {descriptor}) {message}"))
        }
        Fault::Verify { message, reason } => (ErrorKind::Verify, format!("{message}\n{}", details(reason))),
    };
    VerifyFailure::Rejected(ClassError::new(kind, message))
}
