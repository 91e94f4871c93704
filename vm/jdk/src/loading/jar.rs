//! Jars of the boot loader, which has to read them before the library can.
//!
//! The JDK's `libzip` would serve, but it never returns from an entry whose compressed data is damaged.

use std::io;

use miniz_oxide::inflate::decompress_to_vec_with_limit;
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveEntryWayfinder, ZipSliceArchive};
use rustc_hash::FxHashMap;

pub struct Jar {
    archive: ZipSliceArchive<Vec<u8>>,
    entries: FxHashMap<Box<[u8]>, (ZipArchiveEntryWayfinder, CompressionMethod)>,
}

impl Jar {
    pub fn parse(bytes: Vec<u8>) -> io::Result<Jar> {
        let archive = ZipArchive::from_slice(bytes).map_err(io::Error::other)?;
        let mut entries = FxHashMap::default();
        for entry in archive.entries() {
            let entry = entry.map_err(io::Error::other)?;
            entries.insert(entry.file_path().as_ref().into(), (entry.wayfinder(), entry.compression_method()));
        }
        Ok(Jar { archive, entries })
    }

    /// The name of each entry, and the most bytes that reading it gives.
    pub fn entries(&self) -> impl Iterator<Item = (&[u8], u64)> {
        self.entries.iter().map(|(name, (place, _))| (&**name, place.uncompressed_size_hint()))
    }

    /// `None` if the entry is absent or damaged.
    pub fn read(&self, name: &[u8]) -> Option<Vec<u8>> {
        let &(place, method) = self.entries.get(name)?;
        let (entry, size) = (self.archive.get_entry(place).ok()?, place.uncompressed_size_hint() as usize);
        let bytes = match method {
            CompressionMethod::STORE => entry.data().to_vec(),
            CompressionMethod::DEFLATE => decompress_to_vec_with_limit(entry.data(), size).ok()?,
            _ => return None,
        };
        (bytes.len() == size).then_some(bytes)
    }
}
