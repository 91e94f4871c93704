//! From a return address in optimized code to what is known about that call.

use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ijen_abi::Ref;
use parking_lot::RwLock;
use smallvec::SmallVec;

use crate::{Activation, ClassRef, Frame};

/// Where an optimized frame goes on when its call throws.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Landing {
    /// The frame has no handler and holds no lock.
    None,
    Pad(usize),
    /// The interpreter finds the handler.
    Deoptimize,
}

/// One compilation at level 4. Each `pc` is the return address of one of its calls.
pub trait OptimizedCode: Any + Send + Sync {
    /// The method that was compiled.
    fn root(&self) -> crate::MethodRef;

    /// Visits, once each, the offset from the frame pointer of every 8-byte slot that holds a live reference. Such a
    /// slot holds the object's offset in the region.
    fn references(&self, pc: usize, visit: &mut dyn FnMut(i32));

    /// Innermost first.
    fn activations(&self, pc: usize) -> SmallVec<[Activation; 4]>;

    /// A local of the activation at `depth`; null unless it is alive and holds an object that has escaped.
    fn reference_local(&self, frame: Frame, depth: usize, local: u32) -> Ref;

    fn landing(&self, pc: usize) -> Landing;

    /// Whether no frame may go on in this code.
    fn is_invalid(&self) -> bool;

    /// The classes that the code relies on and that could be unloaded.
    fn classes(&self) -> &[ClassRef];
}

type Registered = (Range<usize>, Arc<dyn OptimizedCode>);

#[derive(Default)]
pub struct CodeTable {
    /// Sorted by address.
    code: RwLock<Vec<Registered>>,
    /// The stub that deoptimizes the frame that returns to it.
    pub lazy_deoptimization: OnceLock<usize>,
    /// The stub that deoptimizes its caller.
    pub eager_deoptimization: OnceLock<usize>,
}

impl CodeTable {
    pub fn register(&self, addresses: Range<usize>, code: Arc<dyn OptimizedCode>) {
        let mut table = self.code.write();
        let index = table.partition_point(|(other, _)| other.start < addresses.start);
        table.insert(index, (addresses, code));
    }

    /// For code that no frame runs any more.
    pub fn unregister(&self, start: usize) {
        let mut table = self.code.write();
        if let Ok(index) = table.binary_search_by_key(&start, |(addresses, _)| addresses.start) {
            table.remove(index);
        }
    }

    /// A return address may be one past the end of its code.
    pub fn try_find(&self, pc: usize) -> Option<Arc<dyn OptimizedCode>> {
        let table = self.code.read();
        let (addresses, code) = table.get(table.partition_point(|(addresses, _)| addresses.end < pc))?;
        (addresses.start < pc).then(|| code.clone())
    }

    pub fn find(&self, pc: usize) -> Arc<dyn OptimizedCode> {
        self.try_find(pc).unwrap_or_else(|| panic!("no optimized code at {pc:#x}"))
    }
}
