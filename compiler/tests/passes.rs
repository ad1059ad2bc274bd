//! Runs the file tests in `tests/passes`. `BLESS=1` rewrites what they expect.
//!
//! A file holds comments, a function, a line of dashes, and the function that the passes make of it. These comments
//! direct the test:
//!
//! - `; run: opt_ssa opt_dead` names the passes. The first is the one that the file is about.
//! - `; target: avx2` legalises for that back end, and not for SSE.
//! - `; setting: 2 = 7` makes a setting known, as it is in hot code.

use scoria_compiler::ir::{Function, Phase, Scoping, verify};
use scoria_compiler::pipeline::{self, Pass, PassContext, Step};
use scoria_compiler::{Known, Options};
use scoria_passes::legalize::Capabilities;
use serde::Deserialize;
use serde::de::value::{Error as NameError, StrDeserializer};
use std::collections::HashMap;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

const SEPARATOR: &str = "----\n";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn files() -> impl Iterator<Item = (PathBuf, String)> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes")).unwrap();
    entries.map(|entry| entry.unwrap().path()).map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

fn directive<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix("; ")?.strip_prefix(name)?.strip_prefix(": "))
}

fn passes(text: &str) -> Result<Vec<Pass>> {
    let names = directive(text, "run").ok_or("no passes are named")?.split_whitespace();
    names.map(|name| Ok(Pass::deserialize(StrDeserializer::<NameError>::new(name))?)).collect()
}

/// A pass works in one phase or between two, so any phase will do.
fn verify_in_some_phase(function: &Function) -> Result<()> {
    let phases = [Phase::Translated, Phase::Shader, Phase::Staged, Phase::Lowered, Phase::LaidOut];
    let results = phases.map(|phase| verify(function, phase, Scoping::Dominance));
    if results.iter().any(|result| result.is_ok()) { Ok(()) } else { Err(format!("{results:#?}").into()) }
}

/// Numbers values and labels in the order that they appear, so that a file does not depend on how a pass counts.
fn renumber(text: &str) -> String {
    let mut numbers = HashMap::from([('v', HashMap::new()), ('l', HashMap::from([(0, 0)]))]);
    let mut rename = |word: &str| {
        let prefix = word.chars().next()?;
        let numbers = numbers.get_mut(&prefix)?;
        let next = numbers.len();
        Some(format!("{prefix}{}", numbers.entry(word[1..].parse::<u32>().ok()?).or_insert(next)))
    };
    let is_punctuation = |character: char| !character.is_alphanumeric();
    let pieces = text.split_inclusive(is_punctuation).map(|piece| {
        let word = piece.trim_end_matches(is_punctuation);
        rename(word).map_or(piece.to_owned(), |name| name + &piece[word.len()..])
    });
    pieces.collect()
}

fn output(input: &str) -> Result<String> {
    let mut known = Known::default();
    if let Some(setting) = directive(input, "setting") {
        let (index, word) = setting.split_once(" = ").ok_or("a setting needs a value")?;
        known.settings.insert(index.parse()?, word.parse()?);
    }
    let target = match directive(input, "target") {
        None => Capabilities::SSE,
        Some("avx2") => Capabilities::AVX2,
        Some(other) => return Err(format!("{other} is no target").into()),
    };
    let options = Options { cancellable: true, ..Options::default() };
    let context = PassContext { options: &options, known: &known, target, follows_write: false };
    let mut function = scoria_ir_reader::parse(input)?;
    verify_in_some_phase(&function)?;
    for pass in passes(input)? {
        pass.run(&mut function, &context)?;
    }
    verify_in_some_phase(&function)?;
    Ok(renumber(&function.to_string()))
}

#[test]
fn each_file_gives_what_it_expects() {
    let mut failures = Vec::new();
    for (path, text) in files() {
        let (input, expected) = text.split_once(SEPARATOR).unwrap_or((&text, ""));
        match output(input) {
            Ok(actual) if actual == expected => {}
            Ok(actual) if std::env::var_os("BLESS").is_some() => {
                fs::write(path, [input, SEPARATOR, &actual].concat()).unwrap()
            }
            Ok(actual) => failures.push(format!("{} now gives this, which BLESS=1 accepts:\n{actual}", path.display())),
            Err(error) => failures.push(format!("{}: {error}", path.display())),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_pass_has_a_file() {
    let tested: Vec<Pass> = files().map(|(_, text)| passes(&text).unwrap()[0]).collect();
    for step in [pipeline::SHADER, pipeline::HOT, pipeline::KERNEL, pipeline::CLEAN_UP].into_iter().flatten() {
        if let Step::Run(pass) | Step::Repeat(pass, _) = step {
            assert!(tested.contains(pass), "no file is about {pass:?}");
        }
    }
}
