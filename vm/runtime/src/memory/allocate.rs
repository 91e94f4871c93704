//! Making objects and arrays.

use std::sync::atomic::Ordering;

use ijen_abi::object::{self, ARRAY_LENGTH_OFFSET};
use ijen_abi::{ObjectKind, Ref};
use ijen_classfile::BasicType;

use crate::errors::{INSTANTIATION, NEGATIVE_ARRAY_SIZE};
use crate::loading::known::OBJECT;
use crate::{BootMethod, Class, ClassRef, Collection, Handle, JResult, Primitive, Thread, vm};

/// HotSpot's limit.
const MAX_ARRAY_LENGTH: usize = i32::MAX as usize - 2;

static REGISTER_FINALIZER: BootMethod = BootMethod::new("java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V");

impl Thread {
    #[inline]
    fn allocate(&mut self, bytes: usize) -> JResult<Ref> {
        let (tlab, top) = (&self.header.tlab, self.header.tlab.top.get());
        if tlab.end.get().saturating_sub(top) >= bytes {
            tlab.top.set(top + bytes);
            return Ok(Ref::from_address(top));
        }
        self.allocate_slowly(bytes)
    }

    #[cold]
    fn allocate_slowly(&mut self, bytes: usize) -> JResult<Ref> {
        let stressed = self.apply_stress();
        self.header.tlab.end.set(self.header.tlab.end.get().max(self.hidden_tlab_end.take()));
        let with_or_without_soft = |thread: &mut Thread| {
            let kept_soft = thread.allocate_despite_regions(bytes, &[Collection::Young, Collection::Full]);
            kept_soft.or_else(|| thread.allocate_despite_regions(bytes, &[Collection::FullClearingSoft]))
        };
        let object = if bytes <= vm().heap.max() { with_or_without_soft(self) } else { None };
        let object = object.ok_or_else(|| self.throw_out_of_memory("Java heap space"))?;
        if stressed {
            self.shorten_tlab();
        }
        Ok(object)
    }

    /// An array that C code is using may keep the garbage below it from being freed.
    fn allocate_despite_regions(&mut self, bytes: usize, collections: &[Collection]) -> Option<Ref> {
        self.allocate_collecting(bytes, collections).or_else(|| {
            let retry = |thread: &mut Thread| thread.allocate_collecting(bytes, &collections[collections.len() - 1..]);
            vm().heap.would_fit_if_all_moved(bytes).then(|| self.after_critical_regions(retry))??
        })
    }

    /// `None` if none of the collections, of which the last is a full one, has made room.
    fn allocate_collecting(&mut self, bytes: usize, collections: &[Collection]) -> Option<Ref> {
        let heap = &vm().heap;
        let mut attempts = collections.iter().copied().peekable();
        loop {
            let collections = vm().memory.collections.load(Ordering::Acquire);
            let last_resort = || match self.may_overdraw.get() {
                true => heap.overdraw(bytes),
                false => (attempts.len() == 0).then(|| heap.allocate_old(bytes)).flatten(),
            };
            let allocated = self.allocated_bytes();
            if let Some(object) = heap.allocate(&self.header.tlab, bytes).or_else(last_resort) {
                self.claimed_bytes.set(allocated + bytes + self.tlab_left());
                return Some(object);
            }
            // If another thread collected first, that was not this thread's attempt.
            if self.collect_unless_done(*attempts.peek()?, bytes, Some(collections)) {
                attempts.next();
            }
        }
    }

    /// Lets `body` allocate a little even if the heap is full, for objects that the program believes it has already.
    pub fn overdrawing<T>(&mut self, body: impl FnOnce(&mut Thread) -> T) -> T {
        let before = self.may_overdraw.replace(true);
        let result = body(self);
        self.may_overdraw.set(before);
        result
    }

    /// Makes generated code come back to the runtime within a few allocations.
    fn shorten_tlab(&self) {
        let tlab = &self.header.tlab;
        self.hidden_tlab_end.set(tlab.end.replace(tlab.end.get().min(tlab.top.get() + 256)));
    }

    pub(crate) fn allocate_pinned(&mut self, bytes: usize) -> JResult<Ref> {
        let collected = |kind| {
            self.collect(kind);
            vm().heap.allocate_pinned(bytes)
        };
        vm().heap
            .allocate_pinned(bytes)
            .or_else(|| [Collection::Full, Collection::FullClearingSoft].into_iter().find_map(collected))
            .ok_or_else(|| self.throw_out_of_memory("Metaspace"))
    }

    /// Writes the header of fresh memory: the class id, and `words` from offset 8 on.
    pub(crate) fn format(&self, memory: Ref, class: u32, words: &[u32]) -> Handle {
        let start = memory.address() as *mut u32;
        // SAFETY: the memory was just allocated with the size that the class and these words imply.
        unsafe {
            start.write(class);
            start.byte_add(object::HEADER_SIZE as usize).copy_from_nonoverlapping(words.as_ptr(), words.len());
            self.root(memory).expect("an allocation is not null")
        }
    }

    /// The `new` instruction: checks the class and initializes it.
    pub fn new_instance(&mut self, class: ClassRef) -> JResult<Handle> {
        if class.access.is_abstract() || class.is_interface() || class.header.layout.kind == ObjectKind::Mirror {
            return Err(self.throw(INSTANTIATION, class));
        }
        self.initialize(class)?;
        self.allocate_instance(class)
    }

    /// All that `Object.<init>` does.
    pub fn register_if_finalizable(&mut self, object: Handle) -> JResult<()> {
        if object.class().header.has_finalizer && vm().config.finalization {
            self.call_static(REGISTER_FINALIZER.get(), &[object.into()])?;
        }
        Ok(())
    }

    /// Only the allocation. The class must be linked and concrete.
    pub fn allocate_instance(&mut self, class: ClassRef) -> JResult<Handle> {
        let memory = self.allocate(class.header.layout.instance_size as usize)?;
        Ok(self.format(memory, class.id(), &[]))
    }

    /// `class` is the class of the array, not of its elements.
    pub fn new_array(&mut self, class: ClassRef, length: i32) -> JResult<Handle> {
        const { assert!(ARRAY_LENGTH_OFFSET == object::HEADER_SIZE) };
        let length = usize::try_from(length).map_err(|_| self.throw(NEGATIVE_ARRAY_SIZE, length))?;
        if length > MAX_ARRAY_LENGTH {
            return Err(self.throw_out_of_memory("Requested array size exceeds VM limit"));
        }
        let memory = self.allocate(object::array_size(class.header.layout.element_shift, length))?;
        Ok(self.format(memory, class.id(), &[length as u32]))
    }

    /// An array of `component`s.
    pub fn new_array_of(&mut self, component: ClassRef, length: usize) -> JResult<Handle> {
        let class = self.array_class(component)?;
        self.new_array(class, length.try_into().unwrap_or(i32::MAX))
    }

    pub fn new_primitive_array<T: Primitive>(&mut self, of: BasicType, values: &[T]) -> JResult<Handle> {
        let array = self.new_array_of(Class::primitive(of), values.len())?;
        array.write_elements(0, values);
        Ok(array)
    }

    /// An `Object[]` that never moves.
    pub fn new_pinned_array(&mut self, length: usize) -> JResult<Handle> {
        let class = self.array_class(OBJECT.get())?;
        let memory = self.allocate_pinned(object::array_size(2, length))?;
        Ok(self.format(memory, class.id(), &[length as u32]))
    }

    /// `multianewarray`, outermost length first.
    pub fn new_multi_array(&mut self, class: ClassRef, lengths: &[i32]) -> JResult<Handle> {
        if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
            return Err(self.throw(NEGATIVE_ARRAY_SIZE, negative));
        }
        let array = self.new_array(class, lengths[0])?;
        if let (inner @ [_, ..], Some(component)) = (&lengths[1..], class.component()) {
            for index in 0..array.length() {
                self.poll();
                self.scope(|thread| {
                    thread.new_multi_array(component, inner).map(|row| array.set_element(index, Some(row)))
                })?;
            }
        }
        Ok(array)
    }

    /// Copies between arrays whose elements are alike. Each place is an array and an index.
    #[inline]
    pub fn copy_elements(&mut self, from: (Handle, usize), to: (Handle, usize), count: usize) {
        let layout = from.0.class().header.layout;
        let other = to.0.class().header.layout;
        assert!(layout.kind == other.kind && layout.element_shift == other.element_shift && from.0.class().is_array());
        assert!(from.1 + count <= from.0.length() && to.1 + count <= to.0.length());
        let shift = layout.element_shift;
        let address = |(array, index): (Handle, usize)| {
            array.current().address() + object::array_base(shift) as usize + (index << shift)
        };
        self.in_pieces(count << shift, to.1 > from.1, |_, piece| {
            let (source, target) = (address(from) + piece.start, address(to) + piece.start);
            // SAFETY: both ranges lie in the arrays, which do not move during a piece.
            unsafe { std::ptr::copy(source as *const u8, target as *mut u8, piece.len()) };
            if layout.kind == ObjectKind::ObjectArray {
                ijen_heap::mark_cards(target, piece.len());
            }
        });
    }

    /// `Object.clone` without the check for `Cloneable`.
    pub fn clone_object(&mut self, original: Handle) -> JResult<Handle> {
        let class = original.class();
        if class.is_array() {
            let copy = self.new_array(class, original.length() as i32)?;
            self.copy_elements((original, 0), (copy, 0), original.length());
            return Ok(copy);
        }
        let copy = self.new_instance(class)?;
        let header = object::HEADER_SIZE as usize;
        let (from, to) = (original.current().address() + header, copy.current().address() + header);
        let bytes = class.header.layout.instance_size as usize - header;
        // SAFETY: both objects have the same class and size, and nothing collects in between.
        unsafe { (to as *mut u64).copy_from_nonoverlapping(from as *const u64, bytes / 8) };
        ijen_heap::mark_cards(to, bytes);
        self.register_if_finalizable(copy)?;
        Ok(copy)
    }
}
