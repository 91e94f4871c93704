//! What a run leaves behind: the output folder, its summary and findings, and the views of them.

pub mod finding;
pub mod groups;
pub mod html;
pub mod junit;
pub mod known;
pub mod output;
mod script;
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

/// Words as a shell takes them. `shlex` alone would also quote `=` and `,`, which most flags of `java` have.
pub fn shell_words(words: &[impl AsRef<str>]) -> anyhow::Result<String> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "+,-./:=_".contains(letter);
    let quoted = words.iter().map(AsRef::as_ref).map(|word| match word {
        _ if !word.is_empty() && word.chars().all(is_plain) => Ok(word.into()),
        _ => shlex::try_quote(word),
    });
    Ok(quoted.collect::<Result<Vec<_>, _>>()?.join(" "))
}
