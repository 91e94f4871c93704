//! Reads the JDK's `lib/modules` image: a perfect hash table from resource names to their bytes.
//!
//! The file is a header, a redirect table, a table of location offsets, the locations, a string pool and then the
//! resources themselves. Numbers are in the byte order of the platform, except inside locations.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use memmap2::Mmap;

const MAGIC: u32 = 0xCAFE_DADA;
const MAJOR_VERSION: u32 = 1;
const HEADER_SIZE: usize = 28;
const HASH_MULTIPLIER: u32 = 0x0100_0193;

/// The attributes of a location, by their kind.
const MODULE: usize = 1;
const PARENT: usize = 2;
const BASE: usize = 3;
const EXTENSION: usize = 4;
const OFFSET: usize = 5;
const COMPRESSED_SIZE: usize = 6;
const SIZE: usize = 7;

/// Why an image cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("not a module image of a known version")]
    Format,
    #[error("the image is compressed; link it without `--compress`")]
    Compressed,
}

/// A mapped module image.
pub struct Image {
    file: File,
    bytes: Mmap,
    table_length: usize,
    locations: usize,
    strings: usize,
    resources: usize,
}

impl Image {
    pub fn open(path: &Path) -> Result<Image, ImageError> {
        let file = File::open(path)?;
        // SAFETY: an installed JDK is not modified while programs run on it; its own library maps the file too.
        let bytes = unsafe { Mmap::map(&file)? };
        let field = |index: usize| word(&bytes, index * 4).ok_or(ImageError::Format);
        if field(0)? != MAGIC || field(1)? >> 16 != MAJOR_VERSION {
            return Err(ImageError::Format);
        }
        let table_length = field(4)? as usize;
        let locations = HEADER_SIZE + table_length * 8;
        let strings = locations + field(5)? as usize;
        let resources = strings + field(6)? as usize;
        let image = Image { file, bytes, table_length, locations, strings, resources };
        match image.locate(b"java.base", b"java/lang/Object") {
            None => Err(ImageError::Format),
            Some(location) if location[COMPRESSED_SIZE] != 0 => Err(ImageError::Compressed),
            Some(_) => Ok(image),
        }
    }

    /// The class file of `class`, a name such as `java/lang/Object`, in `module`.
    pub fn class(&self, module: &[u8], class: &[u8]) -> Option<&[u8]> {
        let location = self.locate(module, class)?;
        self.bytes.get(self.resources.checked_add(location[OFFSET])?..)?.get(..location[SIZE])
    }

    /// The same as a copy, for a VM: the kernel would map far more of the image than the class.
    pub fn read_class(&self, module: &[u8], class: &[u8]) -> Option<Vec<u8>> {
        let mapped = self.class(module, class)?;
        let mut bytes = vec![0; mapped.len()];
        self.file.read_exact_at(&mut bytes, (mapped.as_ptr().addr() - self.bytes.as_ptr().addr()) as u64).ok()?;
        Some(bytes)
    }

    fn locate(&self, module: &[u8], class: &[u8]) -> Option<[usize; 8]> {
        let slot = |seed: u32| {
            let name = [b"/", module, b"/", class, b".class"].into_iter().flatten();
            let hash = name.fold(seed, |hash, &byte| hash.wrapping_mul(HASH_MULTIPLIER) ^ u32::from(byte));
            ((hash & 0x7FFF_FFFF) as usize).checked_rem(self.table_length)
        };
        let index = match word(&self.bytes, HEADER_SIZE + slot(HASH_MULTIPLIER)? * 4)? as i32 {
            0 => return None,
            direct @ ..0 => !direct as usize,
            seed => slot(seed as u32)?,
        };
        let location = self.location(word(&self.bytes, HEADER_SIZE + (self.table_length + index) * 4)? as usize)?;

        // The table is perfect only for the names it holds, so any other name lands on a stranger.
        let (package, simple_name) = match class.iter().rposition(|&byte| byte == b'/') {
            Some(slash) => (&class[..slash], &class[slash + 1..]),
            None => (&[][..], class),
        };
        let expected = [(MODULE, module), (PARENT, package), (BASE, simple_name), (EXTENSION, b"class")];
        expected.iter().all(|&(kind, text)| self.string_is(location[kind], text)).then_some(location)
    }

    /// Each attribute is a byte with its kind and length, then a big-endian value. Kind 0 ends the list.
    fn location(&self, offset: usize) -> Option<[usize; 8]> {
        let mut attributes = [0; 8];
        let mut rest = self.bytes.get(self.locations + offset..)?;
        loop {
            let (&tag, tail) = rest.split_first()?;
            if tag >> 3 == 0 {
                return Some(attributes);
            }
            let (value, tail) = tail.split_at_checked(usize::from(tag & 7) + 1)?;
            *attributes.get_mut(usize::from(tag >> 3))? = value.iter().fold(0, |sum, &byte| sum << 8 | byte as usize);
            rest = tail;
        }
    }

    fn string_is(&self, offset: usize, text: &[u8]) -> bool {
        let stored = self.bytes.get(self.strings.saturating_add(offset)..);
        stored.and_then(|stored| stored.strip_prefix(text)).is_some_and(|rest| rest.first() == Some(&0))
    }
}

fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_ne_bytes(*bytes.get(offset..)?.first_chunk()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_exactly_the_classes_of_a_module() {
        let jdk = ijen_home::Jdk::find(None).unwrap_or_else(|error| panic!("{error}"));
        let image = Image::open(&jdk.home().join("lib/modules")).unwrap();
        for (module, class) in [("java.base", "java/util/Map$Entry"), ("java.sql", "java/sql/Date")] {
            let bytes = image.class(module.as_bytes(), class.as_bytes()).unwrap();
            assert!(bytes.starts_with(&[0xCA, 0xFE, 0xBA, 0xBE]));
            assert!(bytes.windows(class.len()).any(|window| window == class.as_bytes()));
        }
        assert!(image.class(b"java.base", b"java/sql/Date").is_none());
        assert!((0..1000).all(|n| image.class(b"java.base", format!("java/lang/Missing{n}").as_bytes()).is_none()));
        assert!(matches!(Image::open(&jdk.home().join("release")), Err(ImageError::Format)));
    }
}
