//! Splits a line into words and quoted strings.

use crate::mutf8;
use crate::symbolic::Text;
use std::collections::VecDeque;

pub(super) type Parsed<T> = Result<T, String>;

enum Token<'a> {
    Word(&'a str),
    Quoted(Text),
}

/// What is left of a line.
pub(super) struct Tokens<'a>(VecDeque<Token<'a>>);

impl<'a> Tokens<'a> {
    pub fn new(line: &'a str) -> Parsed<Self> {
        let (mut tokens, mut rest) = (VecDeque::new(), line.trim_start());
        while !rest.is_empty() && !rest.starts_with("//") {
            let (token, after) = match rest.strip_prefix('"') {
                Some(quoted) => unquote(quoted)?,
                None => {
                    let (word, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
                    (Token::Word(word), after)
                }
            };
            tokens.push_back(token);
            rest = after.trim_start();
        }
        Ok(Tokens(tokens))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The next token, if it is not quoted.
    pub fn peek(&self) -> Option<&'a str> {
        if let Some(Token::Word(word)) = self.0.front() { Some(word) } else { None }
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        Err(match self.0.front() {
            Some(Token::Word(word)) => format!("expected {what}, found `{word}`"),
            Some(Token::Quoted(text)) => format!("expected {what}, found {text:?}"),
            None => format!("expected {what} before the end of the line"),
        })
    }

    /// Takes the next word if `convert` accepts it.
    pub fn try_word<T>(&mut self, convert: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        self.peek().and_then(convert).inspect(|_| _ = self.0.pop_front())
    }

    pub fn word<T>(&mut self, what: &str, convert: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        self.try_word(convert).map_or_else(|| self.expected(what), Ok)
    }

    pub fn eat(&mut self, keyword: &str) -> bool {
        self.try_word(|word| (word == keyword).then_some(())).is_some()
    }

    pub fn number<T: TryFrom<i64>>(&mut self) -> Parsed<T> {
        let what = format!("a number that fits {}", std::any::type_name::<T>());
        self.word(&what, |word| integer(word)?.try_into().ok())
    }

    pub fn name(&mut self) -> Parsed<Text> {
        match self.0.pop_front() {
            Some(Token::Word(word)) => Ok(word.to_owned().into()),
            Some(Token::Quoted(text)) => Ok(text),
            None => self.expected("a name"),
        }
    }

    /// A name, or `keyword` in its place.
    pub fn name_or(&mut self, keyword: &str) -> Parsed<Option<Text>> {
        if self.eat(keyword) { Ok(None) } else { self.name().map(Some) }
    }

    /// Items up to the end of the line.
    pub fn rest<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        std::iter::from_fn(|| (!self.is_empty()).then(|| item(self))).collect()
    }

    /// Items up to `keyword`, which is consumed.
    pub fn until<T>(&mut self, keyword: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(keyword) {
            items.push(if self.is_empty() { self.expected(&format!("`{keyword}`"))? } else { item(self)? });
        }
        Ok(items)
    }
}

/// A decimal number, or a hexadecimal bit pattern of up to 64 bits.
pub(super) fn integer(word: &str) -> Option<i64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(|bits| bits as i64),
        None => word.parse().ok(),
    }
}

fn unquote(text: &str) -> Parsed<(Token<'_>, &str)> {
    let (mut units, mut chars) = (Vec::new(), text.chars());
    loop {
        match chars.next().ok_or("a string is not closed")? {
            '"' => return Ok((Token::Quoted(mutf8::from_utf16(units)[..].into()), chars.as_str())),
            '\\' => units.push(match chars.next() {
                Some('n') => 10,
                Some('r') => 13,
                Some('t') => 9,
                Some(plain @ ('"' | '\\')) => plain as u16,
                Some('u') => u16::from_str_radix(&chars.by_ref().take(4).collect::<String>(), 16)
                    .map_err(|_| "`\\u` needs four hexadecimal digits")?,
                _ => return Err("a string has an unknown escape".into()),
            }),
            plain => units.extend(&*plain.encode_utf16(&mut [0; 2])),
        }
    }
}
