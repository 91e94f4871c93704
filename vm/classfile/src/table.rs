//! Views over the class file's tables of fixed-size rows.

use crate::Access;
use crate::reader::u16_at;
use std::marker::PhantomData;

/// A row of a [`Table`].
pub trait Row: Copy + 'static {
    const SIZE: usize;
    fn read(bytes: &[u8]) -> Self;
    fn write(self, out: &mut Vec<u8>);
}

impl Row for u16 {
    const SIZE: usize = 2;
    #[inline]
    fn read(bytes: &[u8]) -> u16 {
        u16_at(bytes, 0)
    }
    fn write(self, out: &mut Vec<u8>) {
        out.extend(self.to_be_bytes());
    }
}

impl Row for Access {
    const SIZE: usize = 2;
    fn read(bytes: &[u8]) -> Access {
        Access(u16::read(bytes))
    }
    fn write(self, out: &mut Vec<u8>) {
        self.0.write(out);
    }
}

/// Rows as they lie in the class file, without the count that precedes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Table<'a, T>(&'a [u8], PhantomData<T>);

impl<T> Default for Table<'_, T> {
    fn default() -> Self {
        Table(&[], PhantomData)
    }
}

impl<'a, T: Row> Table<'a, T> {
    #[inline]
    pub fn from_bytes(bytes: &'a [u8]) -> Self {
        Table(bytes, PhantomData)
    }

    #[inline]
    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    #[inline]
    pub fn len(self) -> usize {
        self.0.len() / T::SIZE
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn get(self, index: usize) -> T {
        T::read(&self.0[index * T::SIZE..])
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator + Clone + 'a {
        self.0.chunks_exact(T::SIZE).map(T::read)
    }
}

macro_rules! rows {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name {
            $(pub $field: $type),*
        }

        impl Row for $name {
            const SIZE: usize = 0 $(+ <$type>::SIZE)*;
            #[inline]
            fn read(bytes: &[u8]) -> Self {
                let mut at = 0;
                $name { $($field: { at += 2; <$type>::read(&bytes[at - 2..]) }),* }
            }
            fn write(self, out: &mut Vec<u8>) {
                $(self.$field.write(out);)*
            }
        }
    )*};
}

rows! {
    /// Exceptions in `start..end` go to `handler`. A `catch_type` of 0 catches everything.
    Handler { start: u16, end: u16, handler: u16, catch_type: u16 }
    /// The code from `start` on comes from `line`.
    LineNumber { start: u16, line: u16 }
    /// The name and descriptor (pool indices) that `slot` has in `start..start + length`.
    LocalVariable { start: u16, length: u16, name: u16, descriptor: u16, slot: u16 }
    /// Pool indices; `outer` and `name` may be 0.
    InnerClass { inner: u16, outer: u16, name: u16, access: Access }
    /// Pool indices; `method` is a name and type, or 0.
    EnclosingMethod { class: u16, method: u16 }
    /// `name` is a pool index, or 0.
    MethodParameter { name: u16, access: Access }
}

impl Handler {
    #[inline]
    pub fn covers(self, bci: u32) -> bool {
        (u32::from(self.start)..u32::from(self.end)).contains(&bci)
    }
}

impl Table<'_, LineNumber> {
    /// The source line of the instruction at `bci`. Rows may come in any order.
    pub fn line_at(self, bci: u32) -> Option<u16> {
        let exact = self.iter().find(|row| u32::from(row.start) == bci);
        exact
            .or_else(|| self.iter().filter(|row| u32::from(row.start) < bci).max_by_key(|row| row.start))
            .map(|row| row.line)
    }
}
