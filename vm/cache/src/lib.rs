//! The files of the start-up cache. This crate knows nothing of what they hold.
//!
//! A file is its key, the checksum of its contents, and the contents. It is written under another name and renamed, and
//! never changed afterwards. A reader copies it and checks the copy, so nothing that happens to a file can reach a VM.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use twox_hash::XxHash3_128;

/// When the files take more than this together, those that were used longest ago are removed.
const MAX_FOLDER_BYTES: u64 = 512 << 20;
const SUFFIX: &str = ".cache";
const HEADER_BYTES: usize = 32;
/// Small enough to be still in the processor's cache when it is hashed.
const PIECE_BYTES: usize = 128 << 10;

/// A digest of everything that a file's contents depend on, and so its name.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Key(u128);

impl Key {
    #[must_use]
    pub fn with(self, part: impl AsRef<[u8]>) -> Key {
        Key(XxHash3_128::oneshot(&[&self.0.to_le_bytes(), part.as_ref()].concat()))
    }

    /// For a file that is too large to read at every start. No edit or replacement can keep its inode and change time.
    pub fn with_identity_of(self, path: &Path) -> io::Result<Key> {
        let file = fs::metadata(path)?;
        let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()].map(|time| time as u64);
        let words = [file.dev(), file.ino(), file.size()].into_iter().chain(times);
        Ok(self.with(words.flat_map(u64::to_le_bytes).collect::<Vec<u8>>()))
    }
}

pub struct Folder {
    path: PathBuf,
    max_bytes: u64,
}

impl Folder {
    /// `ijen` under `XDG_CACHE_HOME`, or else under `~/.cache`. It need not exist, but is `None` under `/dev/null`.
    pub fn of_user() -> Option<Folder> {
        let absolute = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let caches = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?;
        (caches != Path::new("/dev/null")).then(|| Folder { path: caches.join("ijen"), max_bytes: MAX_FOLDER_BYTES })
    }

    fn path_of(&self, key: Key) -> PathBuf {
        self.path.join(format!("{:032x}{SUFFIX}", key.0))
    }

    /// Copies the contents to the start of the zeroed `room`, and returns their length. A failure leaves it zeroed.
    pub fn read(&self, key: Key, room: &mut [u8]) -> io::Result<usize> {
        // Opening a named pipe would wait for a writer.
        let mut file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(self.path_of(key))?;
        let metadata = file.metadata()?;
        require_private(&metadata)?;
        let mut header = [0; HEADER_BYTES];
        file.read_exact(&mut header)?;
        let length = (metadata.len() as usize).wrapping_sub(HEADER_BYTES);
        let room = room.get_mut(..length).ok_or(io::ErrorKind::FileTooLarge)?;
        let mut checksum = XxHash3_128::new();
        let copied =
            room.chunks_mut(PIECE_BYTES).try_for_each(|piece| file.read_exact(piece).map(|()| checksum.write(piece)));
        if copied.is_err() || header[..] != header_of(key, &checksum) {
            room.fill(0);
            return Err(io::ErrorKind::InvalidData.into());
        }
        // A read-only cache is still of use.
        let _ = file.set_modified(SystemTime::now());
        Ok(length)
    }

    /// Needs no `fsync`: what a crash leaves of a file fails the checksum.
    pub fn write(&self, key: Key, contents: &mut dyn Read) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.path)?;
        require_private(&fs::metadata(&self.path)?)?;
        let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&self.path)?;
        file.seek(SeekFrom::Start(HEADER_BYTES as u64))?;
        let (mut checksum, mut piece) = (XxHash3_128::new(), vec![0; PIECE_BYTES]);
        while let length @ 1.. = contents.read(&mut piece)? {
            checksum.write(&piece[..length]);
            file.write_all(&piece[..length])?;
        }
        file.as_file().write_all_at(&header_of(key, &checksum), 0)?;
        // Renaming over a file makes ext4 start writing to the disk there and then.
        let _ = self.remove(key);
        file.persist(self.path_of(key))?;
        self.trim()
    }

    pub fn remove(&self, key: Key) -> io::Result<()> {
        fs::remove_file(self.path_of(key))
    }

    /// This also takes what killed writers have left behind.
    fn trim(&self) -> io::Result<()> {
        let entries = fs::read_dir(&self.path)?.flatten();
        let ours = entries.filter(|entry| entry.file_name().as_encoded_bytes().ends_with(SUFFIX.as_bytes()));
        let mut files: Vec<_> = ours.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
        files.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
        let mut total = 0;
        for (metadata, path) in files {
            total += metadata.len();
            if total > self.max_bytes {
                // Another process may be trimming too.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn header_of(key: Key, checksum: &XxHash3_128) -> Vec<u8> {
    [key.0, checksum.finish_128()].map(u128::to_le_bytes).concat()
}

/// The contents are trusted like the VM's own memory, so nobody else may have been able to write them.
fn require_private(metadata: &Metadata) -> io::Result<()> {
    // SAFETY: `geteuid` has no preconditions.
    let is_private = metadata.uid() == unsafe { libc::geteuid() } && metadata.mode() & 0o022 == 0;
    if is_private { Ok(()) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::time::Duration;

    use super::*;

    fn folder(parent: &Path) -> Folder {
        Folder { path: parent.join("a/b"), max_bytes: 3 * (HEADER_BYTES as u64 + 100) }
    }

    fn read(folder: &Folder, key: Key) -> Option<Vec<u8>> {
        let mut room = vec![0; 200];
        let length = folder.read(key, &mut room).ok();
        assert!(room[length.unwrap_or(0)..].iter().all(|&byte| byte == 0));
        Some(room[..length?].to_vec())
    }

    #[test]
    fn every_change_to_a_file_is_noticed() {
        let parent = tempfile::tempdir().unwrap();
        let (folder, key, contents) = (folder(parent.path()), Key::default().with("a"), Vec::from_iter(1..=100));
        folder.write(key, &mut &contents[..]).unwrap();
        assert_eq!(read(&folder, key), Some(contents));
        let (path, sound) = (folder.path_of(key), fs::read(folder.path_of(key)).unwrap());
        for at in 0..sound.len() {
            let mut flipped = sound.clone();
            flipped[at] ^= 1;
            for damaged in [flipped, sound[..at].to_vec(), [sound.clone(), vec![0; at + 1]].concat()] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(read(&folder, key), None);
            }
        }
        fs::write(&path, &sound).unwrap();
        fs::rename(&path, folder.path_of(key.with("b"))).unwrap();
        assert_eq!(read(&folder, key.with("b")), None);
    }

    #[test]
    fn only_what_no_other_user_can_write_is_used() {
        let parent = tempfile::tempdir().unwrap();
        let (folder, key) = (folder(parent.path()), Key::default());
        folder.write(key, &mut &b"contents"[..]).unwrap();
        for path in [&folder.path_of(key), &folder.path] {
            assert_eq!(fs::metadata(path).unwrap().mode() & 0o077, 0);
            fs::set_permissions(path, fs::Permissions::from_mode(0o770)).unwrap();
        }
        assert_eq!(read(&folder, key), None);
        assert!(folder.write(key, &mut io::empty()).is_err());
    }

    #[test]
    fn the_files_used_longest_ago_make_room() {
        let parent = tempfile::tempdir().unwrap();
        let (folder, keys) = (folder(parent.path()), [0, 1, 2, 3].map(|number| Key::default().with([number])));
        for (age, &key) in (0..).zip(&keys[..3]) {
            folder.write(key, &mut &[7; 100][..]).unwrap();
            let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(age);
            File::open(folder.path_of(key)).unwrap().set_modified(long_ago).unwrap();
        }
        fs::write(folder.path.join("notes.txt"), [0; 1000]).unwrap();
        read(&folder, keys[0]).unwrap();
        folder.write(keys[3], &mut &[7; 100][..]).unwrap();
        assert_eq!(keys.map(|key| read(&folder, key).is_some()), [true, false, true, true]);
        assert!(folder.path.join("notes.txt").exists());
    }

    #[test]
    fn a_replaced_file_has_another_identity_whatever_its_size_and_date() {
        let parent = tempfile::tempdir().unwrap();
        let identity = |contents: &str| {
            let (new, path) = (parent.path().join("new"), parent.path().join("modules"));
            fs::write(&new, contents).unwrap();
            File::open(&new).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
            fs::rename(&new, &path).unwrap();
            Key::default().with_identity_of(&path).unwrap()
        };
        assert_ne!(identity("one"), identity("two"));
    }
}
