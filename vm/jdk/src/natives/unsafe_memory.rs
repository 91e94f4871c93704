//! The half of `jdk.internal.misc.Unsafe` that reads and writes memory.
//!
//! An address is an object and an offset in it, or null and an absolute address. The library vouches for both. Only the
//! functions that work on a whole range let the collector run.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64, fence};

use ijen_abi::Ref;
use ijen_runtime::{Arguments, Handle, JResult, Primitive, Thread};

use super::{Natives, Parameter, natives};

pub const NATIVES: Natives = natives! {
    "jdk/internal/misc/Unsafe" {
        "getBoolean" => get_boolean,
        "getByte" => get::<i8>,
        "getShort" => get::<i16>,
        "getChar" => get::<u16>,
        "getInt" => get::<i32>,
        "getLong" => get::<i64>,
        "getFloat" => get::<f32>,
        "getDouble" => get::<f64>,
        "getReference" => get_reference,
        // On x86-64 every load acquires.
        "getBooleanVolatile" => get_boolean,
        "getByteVolatile" => get::<i8>,
        "getShortVolatile" => get::<i16>,
        "getCharVolatile" => get::<u16>,
        "getIntVolatile" => get::<i32>,
        "getLongVolatile" => get::<i64>,
        "getFloatVolatile" => get::<f32>,
        "getDoubleVolatile" => get::<f64>,
        "getReferenceVolatile" => get_reference,
        "putBoolean" => put::<u8>,
        "putByte" => put::<i8>,
        "putShort" => put::<i16>,
        "putChar" => put::<u16>,
        "putInt" => put::<i32>,
        "putLong" => put::<i64>,
        "putFloat" => put::<f32>,
        "putDouble" => put::<f64>,
        "putReference" => put_reference,
        "putBooleanVolatile" => put_volatile::<u8>,
        "putByteVolatile" => put_volatile::<i8>,
        "putShortVolatile" => put_volatile::<i16>,
        "putCharVolatile" => put_volatile::<u16>,
        "putIntVolatile" => put_volatile::<i32>,
        "putLongVolatile" => put_volatile::<i64>,
        "putFloatVolatile" => put_volatile::<f32>,
        "putDoubleVolatile" => put_volatile::<f64>,
        "putReferenceVolatile" => |thread: &mut Thread, this: This, at: Address, value: Reference| {
            put_reference(thread, this, at, value);
            fence(SeqCst);
        },
        "compareAndExchangeInt" => |_: &mut Thread, _: This, at: Address, expected: i32, new: i32| {
            at.exchange_int(expected, new)
        },
        "compareAndSetInt" => |_: &mut Thread, _: This, at: Address, expected: i32, new: i32| {
            at.exchange_int(expected, new) == expected
        },
        "compareAndExchangeLong" => |_: &mut Thread, _: This, at: Address, expected: i64, new: i64| {
            at.exchange_long(expected, new)
        },
        "compareAndSetLong" => |_: &mut Thread, _: This, at: Address, expected: i64, new: i64| {
            at.exchange_long(expected, new) == expected
        },
        "compareAndExchangeReference" => |thread: &mut Thread, _: This, at: Address, old: Reference, new: Reference| {
            // SAFETY: the slot held a reference.
            unsafe { thread.root(at.exchange_reference(old.0, new.0)) }
        },
        "compareAndSetReference" => |_: &mut Thread, _: This, at: Address, old: Reference, new: Reference| {
            at.exchange_reference(old.0, new.0) == old.0
        },
        "fullFence" => |_: &mut Thread| fence(SeqCst),
        "allocateMemory0" => |thread: &mut Thread, this: This, bytes: i64| reallocate(thread, this, 0, bytes),
        "reallocateMemory0" => reallocate,
        "freeMemory0" => free,
        "setMemory0" => set_memory,
        "copyMemory0" => copy_memory,
        "copySwapMemory0" => copy_swapping,
    }
};

type This = Option<Handle>;

/// Two Java arguments: a base and an offset.
#[derive(Clone, Copy)]
struct Address(usize);

/// The same for a range, during the work on which its object may move.
#[derive(Clone, Copy)]
struct Start {
    base: Option<Handle>,
    offset: usize,
}

impl Start {
    fn address(self, thread: &Thread) -> *mut u8 {
        self.base.map_or(0, |base| base.raw(thread).address()).wrapping_add(self.offset) as *mut u8
    }
}

impl Parameter for Start {
    #[inline]
    fn take(_: &mut Thread, arguments: &mut Arguments) -> JResult<Self> {
        Ok(Start { base: arguments.object(), offset: arguments.long() as usize })
    }
}

/// A reference argument, good until the native returns.
struct Reference(Ref);

impl Parameter for Address {
    #[inline]
    fn take(thread: &mut Thread, arguments: &mut Arguments) -> JResult<Self> {
        Ok(Address(Start::take(thread, arguments)?.address(thread) as usize))
    }
}

impl Parameter for Reference {
    #[inline]
    fn take(thread: &mut Thread, arguments: &mut Arguments) -> JResult<Self> {
        Ok(Reference(arguments.object().map_or(Ref::NULL, |object| object.raw(thread).reference())))
    }
}

impl Address {
    fn read<T: Primitive>(self) -> T {
        // SAFETY: the library vouches for the address. It need not be aligned, and is one access if it is.
        unsafe { (self.0 as *const T).read_unaligned() }
    }

    fn write<T: Primitive>(self, value: T) {
        // SAFETY: as in `read`.
        unsafe { (self.0 as *mut T).write_unaligned(value) }
    }

    fn exchange_int(self, expected: i32, new: i32) -> i32 {
        // SAFETY: the library vouches for the address and its alignment.
        let cell = unsafe { AtomicU32::from_ptr(self.0 as *mut u32) };
        cell.compare_exchange(expected as u32, new as u32, SeqCst, SeqCst).unwrap_or_else(|found| found) as i32
    }

    fn exchange_long(self, expected: i64, new: i64) -> i64 {
        // SAFETY: the library vouches for the address and its alignment.
        let cell = unsafe { AtomicU64::from_ptr(self.0 as *mut u64) };
        cell.compare_exchange(expected as u64, new as u64, SeqCst, SeqCst).unwrap_or_else(|found| found) as i64
    }

    fn exchange_reference(self, expected: Ref, new: Ref) -> Ref {
        let found = Ref(self.exchange_int(expected.0 as i32, new.0 as i32) as u32);
        ijen_heap::mark_card(self.0);
        found
    }
}

fn get<T: Primitive>(_: &mut Thread, _: This, at: Address) -> T {
    at.read()
}

fn get_boolean(_: &mut Thread, _: This, at: Address) -> bool {
    at.read::<u8>() != 0
}

fn get_reference(thread: &mut Thread, _: This, at: Address) -> Option<Handle> {
    // SAFETY: the library vouches that the slot holds a reference.
    unsafe { thread.root(Ref(at.read())) }
}

fn put<T: Primitive>(_: &mut Thread, _: This, at: Address, value: T) {
    at.write(value);
}

fn put_volatile<T: Primitive>(_: &mut Thread, _: This, at: Address, value: T) {
    at.write(value);
    fence(SeqCst);
}

fn put_reference(_: &mut Thread, _: This, at: Address, value: Reference) {
    at.write(value.0.0);
    ijen_heap::mark_card(at.0);
}

fn reallocate(_: &mut Thread, _: This, address: i64, bytes: i64) -> i64 {
    // SAFETY: the address is zero or came from here.
    unsafe { libc::realloc(address as *mut _, bytes as usize) as i64 }
}

fn free(_: &mut Thread, _: This, address: i64) {
    // SAFETY: the address came from `reallocate`.
    unsafe { libc::free(address as *mut _) }
}

fn set_memory(thread: &mut Thread, _: This, at: Start, bytes: i64, value: u8) {
    thread.in_pieces(bytes as usize, false, |thread, piece| {
        // SAFETY: the library vouches for the range.
        unsafe { at.address(thread).add(piece.start).write_bytes(value, piece.len()) }
    });
}

/// Shows `finish` each piece once it has been copied.
#[inline]
fn copy(thread: &mut Thread, from: Start, to: Start, bytes: i64, finish: impl Fn(&mut [u8])) {
    let backwards = to.address(thread) > from.address(thread);
    thread.in_pieces(bytes as usize, backwards, |thread, piece| {
        // SAFETY: the library vouches for the ranges.
        unsafe {
            let target = to.address(thread).add(piece.start);
            target.copy_from(from.address(thread).add(piece.start), piece.len());
            finish(std::slice::from_raw_parts_mut(target, piece.len()));
        }
    });
}

fn copy_memory(thread: &mut Thread, _: This, from: Start, to: Start, bytes: i64) {
    copy(thread, from, to, bytes, |_| {});
}

fn copy_swapping(thread: &mut Thread, _: This, from: Start, to: Start, bytes: i64, element_size: i64) {
    fn swap<const SIZE: usize>(bytes: &mut [u8]) {
        bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|element| element.reverse());
    }
    match element_size {
        2 => copy(thread, from, to, bytes, swap::<2>),
        4 => copy(thread, from, to, bytes, swap::<4>),
        _ => copy(thread, from, to, bytes, swap::<8>),
    }
}
