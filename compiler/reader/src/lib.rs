//! Parses the text that a [`Function`] prints as. Only tests use this crate, so the driver does not carry it.
//!
//! Each line holds one thing, and one that starts with `;` is a comment. Values and labels keep their numbers, so
//! printing the result gives the same text. Types and scopes are left to [`scoria_ir::verify`].

mod function;
mod operation;
#[cfg(test)]
mod tests;
mod words;

use function::Reader;
use scoria_ir::Function;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct ParseError {
    /// The first is 1.
    pub line: usize,
    pub reason: String,
}

pub fn parse(text: &str) -> Result<Function, ParseError> {
    let mut reader = Reader::default();
    let lines = (1..).zip(text.lines().map(str::trim));
    for (line, text) in lines.filter(|(_, text)| !text.is_empty() && !text.starts_with(';')) {
        reader.read_line(line, text).map_err(|reason| ParseError { line, reason })?;
    }
    reader.finish().map_err(|(line, reason)| ParseError { line, reason })
}
