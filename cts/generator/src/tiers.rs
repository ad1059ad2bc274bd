//! Runs a program on each tier of the driver, and compares the outputs with the oracle's and with each other.

use std::fmt;

use anyhow::Result;

use crate::device::{Job, Outputs};
use crate::emit;
use crate::oracle::Value;
use crate::program::Program;
use crate::worker::Worker;

pub struct Tier {
    pub name: &'static str,
    variables: &'static [(&'static str, &'static str)],
}

pub const TIERS: &[Tier] = &[
    Tier { name: "general", variables: &[("SCORIA_DEBUG", "general")] },
    Tier { name: "hot-baseline", variables: &[("SCORIA_DEBUG", "hot"), ("SCORIA_ISA", "baseline")] },
    Tier { name: "hot-avx2", variables: &[("SCORIA_DEBUG", "hot"), ("SCORIA_ISA", "avx2")] },
    Tier { name: "hot-nogather", variables: &[("SCORIA_DEBUG", "hot,nogather")] },
    Tier { name: "hot", variables: &[("SCORIA_DEBUG", "hot")] },
];

pub struct Fault {
    tier: &'static str,
    /// What a reduced program must keep.
    kind: String,
    detail: String,
}

impl Fault {
    pub fn is_like(&self, other: &Fault) -> bool {
        self.tier == other.tier && self.kind == other.kind
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "in tier {}, {}\n{}", self.tier, self.kind, self.detail.trim_end())
    }
}

/// A worker for each tier, which is started again after it fails.
pub struct Workers(Vec<(&'static Tier, Option<Worker>)>);

fn started<'a>(tier: &Tier, worker: &'a mut Option<Worker>) -> Result<&'a mut Worker> {
    let running = worker.take().map_or_else(|| Worker::start(tier.variables), Ok)?;
    Ok(worker.insert(running))
}

impl Workers {
    /// No names stand for every tier.
    pub fn new(names: &[String]) -> Self {
        let chosen = TIERS.iter().filter(|tier| names.is_empty() || names.iter().any(|name| name == tier.name));
        Self(chosen.map(|tier| (tier, None)).collect())
    }

    pub fn subgroup_size(&mut self) -> Result<u32> {
        let (tier, worker) = &mut self.0[0];
        Ok(started(tier, worker)?.subgroup_size)
    }

    /// The outputs that all tiers agree on. The outer error is a failure to start the driver at all.
    pub fn check(&mut self, program: &Program, expected: &[Vec<Value>]) -> Result<Result<Outputs, Fault>> {
        let job = Job { setup: program.setup.clone(), modules: emit::modules(program) };
        let mut agreed: Option<Outputs> = None;
        for (tier, worker) in &mut self.0 {
            let fault = |kind: &str, detail| Ok(Err(Fault { tier: tier.name, kind: kind.into(), detail }));
            let outputs = match started(tier, worker)?.run(&job) {
                Ok(outputs) => outputs,
                Err(error) => {
                    *worker = None;
                    let (kind, log) = error.split_once('\n').unwrap_or((&error, ""));
                    return fault(kind, log.into());
                }
            };
            if let Some(detail) = difference(program, &outputs, |output, index| expected[output][index]) {
                return fault("a value differs from the oracle's", detail);
            }
            let first = agreed.get_or_insert_with(|| outputs.clone());
            if let Some(detail) = difference(program, &outputs, |output, index| Some(first[output][index])) {
                return fault("a value differs from the first tier's", detail);
            }
        }
        Ok(Ok(agreed.unwrap_or_default()))
    }
}

/// Describes the first few elements that are not as expected.
fn difference(program: &Program, outputs: &Outputs, expected: impl Fn(usize, usize) -> Value) -> Option<String> {
    let memories = program.setup.memories.iter().enumerate().filter(|(_, memory)| memory.is_output());
    let names = ["result".to_owned()].into_iter().chain(memories.map(|(index, _)| format!("m{index}")));
    let mut lines = Vec::new();
    for (output, (name, values)) in names.zip(outputs).enumerate() {
        for (index, &value) in values.iter().enumerate() {
            if let Some(wanted) = expected(output, index).filter(|&wanted| wanted != value) {
                lines.push(format!("{name}[{index}] is {value:#x}, not {wanted:#x}"));
            }
        }
    }
    (!lines.is_empty()).then(|| format!("{}\n({} in all)", lines[..lines.len().min(4)].join("\n"), lines.len()))
}
