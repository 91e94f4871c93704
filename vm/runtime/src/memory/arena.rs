//! Bump allocation of metadata, in chunks of the reserved region.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;

use ijen_abi::{Meta, MetaSlice, Pool, region};
use ijen_heap::open_offsets;
use parking_lot::Mutex;

use crate::vm;

const FIRST_CHUNK: usize = 4 << 10;
const LARGEST_CHUNK: usize = 256 << 10;
/// Whatever grows with the program asks for room first, and leaves this much for the small things that cannot ask.
const HEADROOM: usize = 32 << 20;
/// Class files go to their own range once there is this much metadata. Until then, it would only cost fresh pages.
const CLASS_FILES_ASIDE_FROM: usize = 64 << 20;
/// An arena's own range is opened by this much at a time.
const OPEN_STEP: usize = 4 << 20;

/// What is not in use is zeroed.
static POOL: Pool = Pool::new(region::ARCHIVE.end..region::METADATA.end, open_offsets);
static CLASS_FILES: LazyLock<Pool> = LazyLock::new(|| Pool::new(vm().heap.class_file_range(), open_offsets));

#[derive(Default)]
struct Chunk {
    top: usize,
    end: usize,
    size: usize,
    /// What is still closed of the range that the arena was made over.
    reserve: Range<usize>,
    /// Everything that the arena has from the pools.
    pieces: Vec<Range<usize>>,
}

/// The metadata of one cohort of classes. It holds plain data only: nothing in it is dropped.
#[derive(Default)]
pub struct Arena(Mutex<Chunk>);

impl Arena {
    /// An arena that fills `range` before it takes anything from the pool.
    pub(crate) fn over(range: Range<usize>) -> Arena {
        Arena(Mutex::new(Chunk { top: range.start, end: range.start, reserve: range, ..Chunk::default() }))
    }

    /// `None` once the range that the arena was made over has not been enough.
    pub(crate) fn used_of_range(&self, range: Range<usize>) -> Option<usize> {
        let chunk = self.0.lock();
        chunk.pieces.is_empty().then(|| chunk.top - range.start)
    }

    /// Whether `bytes` more can be allocated. Whoever needs room in proportion to the program asks this first.
    pub fn has_room(bytes: usize) -> bool {
        POOL.has_room(bytes + 4 * LARGEST_CHUNK, HEADROOM)
    }

    /// What the arenas of all cohorts take together.
    pub fn total_bytes() -> usize {
        POOL.used_bytes() + CLASS_FILES.used_bytes()
    }

    /// The region offset of `bytes` zeroed bytes, aligned to 8.
    pub fn allocate(&self, bytes: usize) -> u32 {
        let bytes = bytes.max(1).next_multiple_of(8);
        let chunk = &mut *self.0.lock();
        if chunk.end - chunk.top < bytes && !chunk.open_reserve(bytes) {
            chunk.size = (2 * chunk.size).clamp(FIRST_CHUNK, LARGEST_CHUNK);
            if bytes > chunk.size / 2 {
                return chunk.take(bytes) as u32;
            }
            chunk.top = chunk.take(chunk.size);
            chunk.end = chunk.top + chunk.size;
        }
        chunk.top += bytes;
        (chunk.top - bytes) as u32
    }

    pub fn put<T: 'static>(&self, value: T) -> Meta<T> {
        self.put_after(0, |_| value)
    }

    /// Places the value, which is made from its own id, after `prefix` zeroed bytes.
    pub(crate) fn put_after<T: 'static>(&self, prefix: usize, make: impl FnOnce(u32) -> T) -> Meta<T> {
        const { assert!(align_of::<T>() <= 8 && !std::mem::needs_drop::<T>()) };
        let prefix = prefix.next_multiple_of(8);
        let id = self.allocate(prefix + size_of::<T>()) + prefix as u32;
        // SAFETY: the memory is fresh, aligned and large enough.
        unsafe {
            (region::address(id) as *mut T).write(make(id));
            Meta::from_id(id).expect("arenas start above zero")
        }
    }

    pub fn copy<T: Copy + 'static>(&self, items: &[T]) -> MetaSlice<T> {
        let start = region::address(self.allocate(size_of_val(items))) as *mut T;
        // SAFETY: the memory is fresh, aligned and large enough.
        unsafe {
            start.copy_from_nonoverlapping(items.as_ptr(), items.len());
            MetaSlice::from_slice(std::slice::from_raw_parts(start, items.len()))
        }
    }

    /// The same for a class file, which leaves the range of the metadata to what generated code has to reach.
    pub(crate) fn copy_class_file(&self, bytes: &[u8]) -> MetaSlice<u8> {
        let aside = (POOL.used_bytes() > CLASS_FILES_ASIDE_FROM).then(|| CLASS_FILES.take(bytes.len())).flatten();
        let Some(offset) = aside else { return self.copy(bytes) };
        self.0.lock().pieces.push(offset..offset + bytes.len());
        // SAFETY: the piece is fresh, and lives as long as the arena.
        unsafe {
            let copy = std::slice::from_raw_parts_mut(region::address(offset as u32) as *mut u8, bytes.len());
            copy.copy_from_slice(bytes);
            MetaSlice::from_slice(copy)
        }
    }

    /// `part` in this arena. If it lies in `original`, it is shared with the arena's `copy` of that.
    pub(crate) fn share(&self, copy: MetaSlice<u8>, original: &[u8], part: &[u8]) -> MetaSlice<u8> {
        let start = (part.as_ptr() as usize).wrapping_sub(original.as_ptr() as usize);
        match copy.get(start..).and_then(|rest| rest.get(..part.len())) {
            // SAFETY: the copy is in the arena.
            Some(shared) => unsafe { MetaSlice::from_slice(shared) },
            None if part.is_empty() => MetaSlice::EMPTY,
            None => self.copy(part),
        }
    }

    pub fn collect<T: 'static>(&self, items: impl ExactSizeIterator<Item = T>) -> MetaSlice<T> {
        const { assert!(align_of::<T>() <= 8 && !std::mem::needs_drop::<T>()) };
        let room = items.len();
        let start = region::address(self.allocate(room * size_of::<T>())) as *mut T;
        // SAFETY: the memory is fresh and has room for `room` items, and the slice covers only those written.
        unsafe {
            let written = items.take(room).enumerate().map(|(index, item)| start.add(index).write(item)).count();
            MetaSlice::from_slice(std::slice::from_raw_parts(start, written))
        }
    }

    /// Zeroed cells.
    pub fn cells(&self, count: usize) -> MetaSlice<AtomicU32> {
        let start = region::address(self.allocate(4 * count)) as *const AtomicU32;
        // SAFETY: the memory is fresh and zeroed.
        unsafe { MetaSlice::from_slice(std::slice::from_raw_parts(start, count)) }
    }
}

impl Chunk {
    /// Makes the chunk reach far enough into the reserve for `bytes` more, if it can.
    fn open_reserve(&mut self, bytes: usize) -> bool {
        let end = (self.top + bytes).next_multiple_of(OPEN_STEP);
        let is_open = self.end == self.reserve.start && end <= self.reserve.end && open_offsets(self.end..end);
        if is_open {
            self.end = end;
            self.reserve.start = end;
        }
        is_open
    }

    fn take(&mut self, bytes: usize) -> usize {
        let Some(start) = POOL.take(bytes) else {
            crate::warn(format_args!("there is no memory left for the metadata of classes"));
            std::process::exit(1)
        };
        self.pieces.push(start..start + bytes);
        start
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        for piece in self.0.get_mut().pieces.drain(..) {
            if region::CLASS_FILES.contains(&piece.start) {
                CLASS_FILES.give_back(piece);
                continue;
            }
            // SAFETY: an arena is dropped once its classes are unloaded, and then nothing points into it.
            unsafe { (region::address(piece.start as u32) as *mut u8).write_bytes(0, piece.len()) };
            POOL.give_back(piece);
        }
    }
}
