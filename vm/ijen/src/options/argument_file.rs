//! Splits `@argument files` and option variables into arguments, by the rules of `java`.

use std::ffi::OsString;
use std::io::Read;
use std::iter::Peekable;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use super::OptionError;

/// Keeps an endless file such as `/dev/zero` from taking all memory.
const MAX_FILE_SIZE: u64 = 64 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub fn read(path: &Path) -> Result<Vec<OsString>, OptionError> {
    let text = read_bytes(path, || OptionError::Launcher(format!("could not open `{}'", path.display())))?;
    Ok(split_file(&text))
}

/// For the files that `-XX` flags name.
pub fn read_text(path: &str, complaint: impl FnOnce() -> String) -> Result<String, OptionError> {
    let text = read_bytes(Path::new(path), || OptionError::Vm(complaint()))?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

fn read_bytes(path: &Path, unreadable: impl FnOnce() -> OptionError) -> Result<Vec<u8>, OptionError> {
    let mut text = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_FILE_SIZE + 1).read_to_end(&mut text));
    if read.map_err(|_| unreadable())? as u64 > MAX_FILE_SIZE {
        return Err(OptionError::Launcher(format!("Argument file size should not be larger than {MAX_FILE_SIZE}.")));
    }
    if text.starts_with(BYTE_ORDER_MARK) {
        text.drain(..BYTE_ORDER_MARK.len());
    }
    Ok(text)
}

/// `#` starts a comment. Quotes end with their line at the latest, and only inside them does a backslash escape.
pub fn split_file(text: &[u8]) -> Vec<OsString> {
    let mut arguments = Vec::new();
    let mut current: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut bytes = text.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\n' | b'\r' => {
                quote = None;
                arguments.extend(current.take());
            }
            b' ' | b'\t' | b'\x0c' if quote.is_none() => arguments.extend(current.take()),
            b'#' if quote.is_none() => {
                current = None;
                while bytes.next_if(|next| !matches!(next, b'\n' | b'\r')).is_some() {}
            }
            b'"' | b'\'' if quote.is_none_or(|open| open == byte) => {
                quote = quote.xor(Some(byte));
                current.get_or_insert_default();
            }
            b'\\' if quote.is_some() => current.get_or_insert_default().extend(escape(&mut bytes)),
            _ => current.get_or_insert_default().push(byte),
        }
    }
    arguments.into_iter().chain(current).map(OsString::from_vec).collect()
}

/// What follows a backslash. Before a line break it joins the lines, dropping the indentation.
fn escape(bytes: &mut Peekable<impl Iterator<Item = u8>>) -> Option<u8> {
    match bytes.next()? {
        b'\n' | b'\r' => {
            while bytes.next_if(u8::is_ascii_whitespace).is_some() {}
            None
        }
        b'n' => Some(b'\n'),
        b'r' => Some(b'\r'),
        b't' => Some(b'\t'),
        b'f' => Some(b'\x0c'),
        other => Some(other),
    }
}

/// Splits the value of a variable at white space outside quotes. `None` if a quote is left open.
pub fn split_variable(text: &str) -> Option<Vec<OsString>> {
    let mut arguments = Vec::new();
    let mut current: Option<String> = None;
    let mut quote = None;
    for character in text.chars() {
        match character {
            '"' | '\'' if quote.is_none_or(|open| open == character) => {
                quote = quote.xor(Some(character));
                current.get_or_insert_default();
            }
            _ if quote.is_none() && character.is_ascii_whitespace() => arguments.extend(current.take()),
            _ => current.get_or_insert_default().push(character),
        }
    }
    quote.is_none().then(|| arguments.into_iter().chain(current).map(OsString::from).collect())
}
