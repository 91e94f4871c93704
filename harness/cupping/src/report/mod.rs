//! What a run leaves behind: the output folder, its summary and findings, and the views of them.

pub mod finding;
pub mod groups;
pub mod html;
pub mod junit;
pub mod output;
mod script;
pub mod store;
pub mod summary;
pub mod table;

/// Text as it has to be written to stay text in HTML and XML, attributes included.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '&' | '<' | '>' | '"' | '\'' => escaped += &format!("&#{};", u32::from(letter)),
            '\n' | '\t' => escaped.push(letter),
            // XML has no way to write these.
            '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => escaped.extend(letter.escape_unicode()),
            _ => escaped.push(letter),
        }
    }
    escaped
}
