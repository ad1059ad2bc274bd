//! An operation's text. All but memory accesses print as `Debug` does, so a new operation needs nothing here.

use crate::words::{Result, closed_by, expected, from_debug, index, number, split};
use scoria_ir::{Access, Op};

/// Gives the operation at the start of the text, and its list of arguments.
pub fn parse(text: &str) -> Result<(Op, &str)> {
    let end = text.rfind([')', ']', '}']).map(|bracket| bracket + 1).or(text.find(' ')).unwrap_or(text.len());
    let (name, arguments) = text.split_at(end);
    let op = match name.split_once('[') {
        Some(("Load", rest)) => Op::Load(access(rest)?),
        Some(("Store", rest)) => Op::Store(access(rest)?),
        Some((name, rest)) if let Some(atomic) = name.strip_prefix("Atomic") => {
            Op::Atomic(from_debug("an atomic operation", atomic)?, access(rest)?)
        }
        _ => plain(name).ok_or_else(|| expected("an operation", name))?,
    };
    Ok((op, arguments.trim()))
}

fn plain(name: &str) -> Option<Op> {
    // Serde reads an array as a tuple.
    let name = &name.replace('[', "(").replace(']', ")");
    // The text leaves these families out: `Binary(Add)` prints as `Add`.
    let in_families = ["Unary", "Binary", "Compare", "Convert", "Stage"].map(|family| format!("{family}({name})"));
    let op = [spell_out_indices(name)].iter().chain(&in_families).find_map(|text| serde_dbgfmt::from_str(text).ok());
    op.filter(|op| !matches!(op, Op::Const(_) | Op::Param(_)))
}

/// Turns `local2` into `Local(2)`, and `l2` into `Label(2)`, which is how they deserialise.
fn spell_out_indices(name: &str) -> String {
    let spell_out = |piece: &str| {
        let word = piece.trim_end_matches(')');
        let spelt = [("local", "Local"), ("l", "Label")]
            .iter()
            .find_map(|(prefix, ty)| Some(format!("{ty}({})", index(prefix, word)?)));
        spelt.map_or(piece.to_owned(), |spelt| spelt + &piece[word.len()..])
    };
    name.split_inclusive(['(', ')', ' ']).map(spell_out).collect()
}

fn access(text: &str) -> Result<Access> {
    let words: Vec<_> = closed_by(text, "]")?.split_whitespace().collect();
    let [memory, bounds, size, options @ ..] = &words[..] else {
        return Err(expected("a memory, its bounds and a size", text));
    };
    let (bytes, count) = split(size, "x")?;
    let mut access = Access {
        memory: from_debug("a kind of memory", memory)?,
        bounds: from_debug("a kind of bounds", bounds)?,
        bytes: number(bytes)?,
        count: number(count)?,
        displacement: 0,
        lane_stride: 0,
        by_quad: false,
        masked: false,
        unsigned: false,
        windowed: false,
    };
    for &option in options {
        match option.split_once('=') {
            Some((name @ ("stride" | "quad_stride"), stride)) => {
                access.lane_stride = number(stride)?;
                access.by_quad = name == "quad_stride";
            }
            None if option == "masked" => access.masked = true,
            None if option == "windowed" => access.windowed = true,
            None if option == "unsigned" => access.unsigned = true,
            None if option.starts_with(['+', '-']) => access.displacement = number(option)?,
            _ => return Err(expected("an option of an access", option)),
        }
    }
    Ok(access)
}
