//! Indented lines with a column for comments.

use std::fmt::{Arguments, Write};

const COMMENT_COLUMN: usize = 40;

#[derive(Default)]
pub struct Page {
    text: String,
    /// Where the unfinished line starts in `text`.
    line_start: usize,
    pub depth: usize,
}

/// Adds formatted text to the printer's current line.
macro_rules! put {
    ($printer:expr, $($text:tt)*) => { $printer.page.put(format_args!($($text)*)) };
}

/// Like `put!`, and ends the line.
macro_rules! say {
    ($printer:expr, $($text:tt)*) => {{
        $printer.page.put(format_args!($($text)*));
        $printer.page.end_line()
    }};
}
pub(crate) use {put, say};

impl Write for Page {
    fn write_str(&mut self, mut text: &str) -> std::fmt::Result {
        while let Some(end) = text.bytes().position(|byte| byte == b'\n') {
            self.append(&text[..end]);
            self.end_line();
            text = &text[end + 1..];
        }
        self.append(text);
        Ok(())
    }
}

impl Page {
    fn append(&mut self, text: &str) {
        if self.text.len() == self.line_start {
            self.pad(2 * self.depth);
        }
        self.text.push_str(text);
    }

    fn pad(&mut self, count: usize) {
        self.text.extend(std::iter::repeat_n(' ', count));
    }

    pub fn put(&mut self, text: Arguments) {
        self.write_fmt(text).expect("writing to a string cannot fail");
    }

    pub fn end_line(&mut self) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
        self.line_start = self.text.len();
    }

    /// Starts a comment in its column.
    pub fn comment(&mut self) {
        let column = self.text[self.line_start..].chars().count();
        self.pad((2 * self.depth + COMMENT_COLUMN).saturating_sub(column).max(1));
        self.text.push_str("// ");
    }

    pub fn drop_blank_line(&mut self) {
        if self.text.ends_with("\n\n") {
            self.text.pop();
            self.line_start -= 1;
        }
    }

    pub fn finish(self) -> String {
        self.text
    }
}
