//! The smallest pieces of the text: numbers, names and constants.

use scoria_ir::Type;
use serde::de::DeserializeOwned;
use std::str::FromStr;

/// The error is a reason, which does not know its line yet.
pub type Result<T> = std::result::Result<T, String>;

/// The numbers in names index tables, so one digit too many must not take all memory.
const HIGHEST_INDEX: u32 = 1 << 22;

pub fn expected(what: &str, text: &str) -> String {
    format!("expected {what}, found `{text}`")
}

pub fn number<T: FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| expected("a number", text))
}

/// Reads what `#[derive(Debug)]` prints.
pub fn from_debug<T: DeserializeOwned>(what: &str, text: &str) -> Result<T> {
    serde_dbgfmt::from_str(text).map_err(|_| expected(what, text))
}

/// The number in a name such as `v7`.
pub fn index(prefix: &str, text: &str) -> Option<u32> {
    text.strip_prefix(prefix)?.parse().ok().filter(|&index| index <= HIGHEST_INDEX)
}

/// What stands before and after the separator.
pub fn split<'a>(text: &'a str, separator: &str) -> Result<(&'a str, &'a str)> {
    let (before, after) = text.split_once(separator).ok_or_else(|| expected(&format!("`{separator}`"), text))?;
    Ok((before.trim(), after.trim()))
}

/// What stands before the closing text.
pub fn closed_by<'a>(text: &'a str, end: &str) -> Result<&'a str> {
    text.strip_suffix(end).map(str::trim).ok_or_else(|| expected(&format!("`{end}` at the end"), text))
}

pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split_terminator(',').map(str::trim)
}

pub fn constant(text: &str) -> Option<(Type, u64)> {
    let (ty, bits) = if let Some(digits) = text.strip_suffix("_i64") {
        (Type::I64, integer(digits)?)
    } else if let Some(digits) = text.strip_suffix("_f64") {
        (Type::F64, nan(digits).or(digits.parse().ok().map(f64::to_bits))?)
    } else if let Some(bits) = integer(text) {
        (Type::I32, bits)
    } else if let Ok(truth) = text.parse::<bool>() {
        (Type::Bool, truth.into())
    } else if text == "void" {
        (Type::Void, 0)
    } else if text.parse::<i128>().is_ok() {
        // An integer that is negative or too large would otherwise pass for a float.
        return None;
    } else {
        (Type::F32, nan(text).or(text.parse::<f32>().ok().map(|single| single.to_bits().into()))?)
    };
    (bits <= ty.ones()).then_some((ty, bits))
}

fn integer(text: &str) -> Option<u64> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16)).ok()
}

fn nan(text: &str) -> Option<u64> {
    integer(text.strip_prefix("nan:")?)
}
