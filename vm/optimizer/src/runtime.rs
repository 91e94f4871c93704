//! The one trait through which the optimizer asks about the running program.
//!
//! No question loads a class or runs Java code. Answers may change between two calls, as the program runs on.

use ijen_abi::Intrinsic;
use ijen_classfile::analysis::MethodView;
use ijen_classfile::{Access, BasicType, FieldType, InvokeKind};

use crate::ir::{ClassId, Constant, Graph, MethodId, ObjectId, Reason, Trust};

/// An instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub method: MethodId,
    pub bci: u32,
}

#[derive(Clone, Copy)]
pub struct MethodInfo<'a> {
    pub holder: ClassId,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub access: Access,
    /// Verified, and without `jsr`.
    pub code: Option<MethodView<'a>>,
    pub intrinsic: Option<Intrinsic>,
    /// `@ForceInline`, or a compiled lambda form.
    pub force_inline: bool,
    /// `@DontInline`, or a method that changes the current thread or needs the reserved stack.
    pub dont_inline: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct ClassInfo<'a> {
    /// As in a class file: `java/lang/String`, `[I`.
    pub name: &'a [u8],
    /// The flags of an array class are not read.
    pub access: Access,
    /// For an array class, the type and the class of its elements.
    pub component: Option<(BasicType, ClassId)>,
    pub is_initialized: bool,
    /// The collector must see its instances, as it must a `Reference`.
    pub is_tracked: bool,
    pub has_finalizer: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct FieldInfo<'a> {
    pub holder: ClassId,
    /// In the object, or for a static field in the region.
    pub offset: u32,
    pub ty: FieldType<'a>,
    pub is_volatile: bool,
    /// `Final` for static finals but `System.in`, `out` and `err`, and for the trusted finals of records, hidden
    /// classes, boxes, `String`, streams and `java.lang.invoke` but `CallSite.target`. Never for a field that a method other
    /// than an initializer may write.
    pub trust: Trust,
}

/// What an invoke instruction resolved to.
#[derive(Clone, Copy, Debug)]
pub struct CallInfo {
    pub method: MethodId,
    pub dispatch: Dispatch,
    /// A class that the instruction requires of the receiver and the verifier does not: the named interface of
    /// `invokeinterface`, or the current interface for `invokespecial` in one.
    pub receiver_class: Option<ClassId>,
    /// An extra last argument.
    pub appendix: Option<ObjectId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    Direct,
    Virtual,
    Interface,
}

/// What level 3 saw at a receiver, a type test or an array store.
#[derive(Clone, Debug, Default)]
pub struct TypeCounts {
    pub classes: Vec<(ClassId, u32)>,
    pub others: u32,
    pub null_seen: bool,
}

/// The reason that [`Inlining`] gives for a call that an intrinsic has replaced.
pub const INTRINSIC: &str = "(intrinsic)";

/// A decision about one call, for `-XX:+PrintInlining`.
#[derive(Clone, Copy, Debug)]
pub struct Inlining {
    pub site: Site,
    pub callee: MethodId,
    /// Zero in the compiled method itself.
    pub depth: usize,
    pub inlined: bool,
    pub why: &'static str,
}

/// The VM, as one compilation sees it.
pub trait Runtime {
    fn method(&self, method: MethodId) -> MethodInfo<'_>;
    fn class(&self, class: ClassId) -> ClassInfo<'_>;
    /// Whether an instance of `class` is one of `superclass`, as `instanceof` decides.
    fn is_subclass(&self, class: ClassId, superclass: ClassId) -> bool;
    /// The class that a name, as in a class file, already stands for in the loader of `from`.
    fn class_named(&self, from: ClassId, name: &[u8]) -> Option<ClassId>;
    /// The class of arrays of a primitive type.
    fn primitive_array_class(&self, element: BasicType) -> ClassId;
    /// The class of arrays of a class, if it exists.
    fn array_class(&self, component: ClassId) -> Option<ClassId>;
    /// The instance field of a class or its superclasses that starts at an offset.
    fn field_at(&self, class: ClassId, offset: u32) -> Option<FieldInfo<'_>>;
    /// Every field that an instance of the class has.
    fn instance_fields(&self, class: ClassId) -> Vec<FieldInfo<'_>>;

    /// The class at an index in the method's pool, if resolving it is known to succeed.
    fn resolved_class(&self, method: MethodId, index: u16) -> Option<ClassId>;
    /// The field at an index, if the instruction's checks pass and, for a static field, its class is initialized.
    fn resolved_field(&self, method: MethodId, index: u16, is_static: bool, is_put: bool) -> Option<FieldInfo<'_>>;
    /// The target of an invoke, on the same conditions. The kind is `None` for `invokedynamic`.
    fn resolved_call(&self, site: Site, index: u16, kind: Option<InvokeKind>) -> Option<CallInfo>;
    /// What `ldc` pushes for an entry that is not a number.
    fn resolved_constant(&self, method: MethodId, index: u16) -> Option<Constant>;

    /// The method that a virtual or interface call selects for a receiver of exactly this class, unless that fails.
    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId>;
    /// The one method that such a call selects for every instance of `receiver` and its subtypes, if there is one.
    /// The compilation then depends on that staying so.
    fn assume_unique_method(&self, receiver: ClassId, method: MethodId) -> Option<MethodId>;
    /// The present target of a `CallSite`, if the compilation may depend on it staying so.
    fn assume_call_site_target(&self, _site: ObjectId) -> Option<ObjectId> {
        None
    }

    fn mirror(&self, class: ClassId) -> ObjectId;
    fn class_of(&self, object: ObjectId) -> ClassId;
    /// The present content at an offset in an object, or without one in the region. Small integers are extended.
    fn read(&self, object: Option<ObjectId>, offset: u32, ty: BasicType) -> Constant;

    /// Whether the method has run enough for speculation to pay. If not, checks throw and unresolved instructions
    /// link in compiled code, and the counts are not asked for.
    fn is_profiled(&self, method: MethodId) -> bool;
    /// For a branch, how often it was taken and not taken. For a switch, each case and then the default. Empty if
    /// nothing was counted.
    fn branch_counts(&self, site: Site) -> Vec<u32>;
    fn type_counts(&self, site: Site) -> TypeCounts;
    /// Whether compiled code has deoptimized here for this reason.
    fn has_failed(&self, site: Site, reason: Reason) -> bool;

    /// The bytes of the method's own level 4 code, if it has some.
    fn optimized_size(&self, _method: MethodId) -> Option<usize> {
        None
    }
    /// Overrides the heuristics, for compile commands and seeded schedules.
    fn should_inline(&self, _site: Site, _callee: MethodId) -> Option<bool> {
        None
    }
    /// Asked before each run of an optional pass, with a name from [`PASS_NAMES`](crate::PASS_NAMES).
    fn should_run(&self, _pass: &'static str) -> bool {
        true
    }
    fn note_inlining(&self, _decision: Inlining) {}
    /// Told of the graph after it is built and after each pass.
    fn note_graph(&self, _pass: &'static str, _graph: &Graph) {}
}
