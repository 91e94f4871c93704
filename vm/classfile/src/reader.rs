//! Big-endian reads from a byte slice.

use crate::{Row, Table};

/// The input ended early.
#[derive(Clone, Copy, Debug)]
pub struct Truncated;

impl From<Truncated> for crate::ClassError {
    fn from(_: Truncated) -> Self {
        Self::new(crate::ErrorKind::ClassFormat, "Truncated class file")
    }
}

#[inline]
pub(crate) fn u16_at(bytes: &[u8], at: usize) -> u16 {
    u16::from_be_bytes([bytes[at], bytes[at + 1]])
}

#[inline]
pub(crate) fn i32_at(bytes: &[u8], at: usize) -> i32 {
    i32::from_be_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]])
}

/// A cursor whose reads fail at the end of the input.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub rest: &'a [u8],
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Reader { rest: bytes }
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Truncated> {
        let (head, rest) = self.rest.split_at_checked(length).ok_or(Truncated)?;
        self.rest = rest;
        Ok(head)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8, Truncated> {
        Ok(self.take(1)?[0])
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16, Truncated> {
        Ok(u16_at(self.take(2)?, 0))
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32, Truncated> {
        Ok(i32_at(self.take(4)?, 0) as u32)
    }

    pub fn take_rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.rest)
    }

    /// A count, and that many rows.
    #[inline]
    pub fn table<T: Row>(&mut self) -> Result<Table<'a, T>, Truncated> {
        let count = usize::from(self.u16()?);
        Ok(Table::from_bytes(self.take(count * T::SIZE)?))
    }

    /// What has been read since the cursor was at `earlier`.
    pub fn since(&self, earlier: Reader<'a>) -> &'a [u8] {
        &earlier.rest[..earlier.rest.len() - self.rest.len()]
    }
}
