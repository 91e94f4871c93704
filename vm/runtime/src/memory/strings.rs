//! `java.lang.String`s: making, reading and interning them.

use std::hash::BuildHasher;
use std::ops::Range;

use ijen_abi::Ref;
use ijen_classfile::{BasicType, mutf8};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::loading::known::STRING;
use crate::{BootField, Handle, JResult, Thread, Weak, vm};

static VALUE: BootField = BootField::new("java/lang/String", "value");
static CODER: BootField = BootField::new("java/lang/String", "coder");

const LATIN1: u8 = 0;
const UTF16: u8 = 1;

/// By the hash of the contents.
#[derive(Default)]
pub(super) struct Interned {
    by_hash: FxHashMap<u64, SmallVec<[Weak; 1]>>,
    size_after_sweep: usize,
}

impl Interned {
    /// Drops dead strings after a full collection, or after a young one if the table has doubled.
    pub(super) fn sweep(&mut self, full: bool) {
        if !full && self.by_hash.len() < 2 * self.size_after_sweep {
            return;
        }
        self.by_hash.retain(|_, strings| {
            strings.retain(|string| !string.is_cleared());
            !strings.is_empty()
        });
        self.size_after_sweep = self.by_hash.len();
    }
}

impl Handle {
    /// Shows `read` a string's coder and bytes. It must not collect.
    fn with_contents<T>(self, read: impl FnOnce(u8, &[u8]) -> T) -> T {
        let value = std::cell::Cell::new(Ref(self.get(VALUE.offset())));
        // SAFETY: nothing collects while the slot and the slice are in use.
        let bytes = unsafe { Handle::from_slot(&value).map_or(&[][..], |array| &*array.primitives()) };
        read(self.get(CODER.offset()), bytes)
    }

    /// `String.length`
    pub fn utf16_length(self) -> usize {
        self.with_contents(|coder, bytes| bytes.len() >> coder)
    }

    pub fn utf16_in(self, range: Range<usize>) -> Vec<u16> {
        self.with_contents(|coder, bytes| match coder {
            LATIN1 => bytes[range].iter().map(|&byte| byte.into()).collect(),
            _ => bytes.as_chunks().0[range].iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
        })
    }

    pub fn to_utf16(self) -> Vec<u16> {
        self.utf16_in(0..self.utf16_length())
    }

    /// Unpaired surrogates become U+FFFD.
    pub fn to_rust_string(self) -> String {
        String::from_utf16_lossy(&self.to_utf16())
    }

    pub fn to_mutf8(self) -> Vec<u8> {
        let plain = |coder, bytes: &[u8]| coder == LATIN1 && bytes.iter().all(|byte| (1..128).contains(byte));
        self.with_contents(|coder, bytes| plain(coder, bytes).then(|| bytes.to_vec()))
            .unwrap_or_else(|| mutf8::from_utf16(self.to_utf16()))
    }
}

impl Thread {
    fn new_coded_string(&mut self, coder: u8, bytes: &[u8]) -> JResult<Handle> {
        let value = self.new_primitive_array(BasicType::Byte, bytes)?;
        let string = self.allocate_instance(STRING.get())?;
        string.set_ref(VALUE.offset(), Some(value));
        string.set(CODER.offset(), coder);
        Ok(string)
    }

    pub fn new_string_utf16(&mut self, units: &[u16]) -> JResult<Handle> {
        match units.iter().map(|&unit| u8::try_from(unit)).collect::<Result<Vec<u8>, _>>() {
            Ok(latin1) => self.new_coded_string(LATIN1, &latin1),
            Err(_) => {
                self.new_coded_string(UTF16, &units.iter().flat_map(|unit| unit.to_ne_bytes()).collect::<Vec<_>>())
            }
        }
    }

    pub fn new_string(&mut self, text: &str) -> JResult<Handle> {
        if text.is_ascii() {
            return self.new_coded_string(LATIN1, text.as_bytes());
        }
        self.new_string_utf16(&text.encode_utf16().collect::<Vec<_>>())
    }

    pub fn new_string_mutf8(&mut self, text: &[u8]) -> JResult<Handle> {
        if text.is_ascii() {
            return self.new_coded_string(LATIN1, text);
        }
        self.new_string_utf16(&mutf8::utf16(text).collect::<Vec<_>>())
    }

    pub fn intern(&self, string: Handle) -> Handle {
        string.with_contents(|coder, bytes| {
            let interned = &mut vm().memory.interned.lock().by_hash;
            let candidates = interned.entry(FxBuildHasher.hash_one(bytes)).or_default();
            let equal =
                |other: &Handle| other.with_contents(|other_coder, other| (other_coder, other) == (coder, bytes));
            candidates.iter().filter_map(|weak| weak.upgrade(self)).find(equal).unwrap_or_else(|| {
                candidates.retain(|weak| !weak.is_cleared());
                candidates.push(Weak::new(string));
                string
            })
        })
    }

    pub fn is_interned(&self, string: Handle) -> bool {
        let hash = string.with_contents(|_, bytes| FxBuildHasher.hash_one(bytes));
        let interned = &vm().memory.interned.lock().by_hash;
        interned.get(&hash).into_iter().flatten().any(|weak| Handle::same(weak.handle(), Some(string)))
    }

    pub fn intern_mutf8(&mut self, text: &[u8]) -> JResult<Handle> {
        let string = self.new_string_mutf8(text)?;
        Ok(self.intern(string))
    }
}
