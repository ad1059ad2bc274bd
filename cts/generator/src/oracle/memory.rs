//! Memory that notices races, reads of what was never written, and indices out of range.

use rspirv::spirv::Op;

use super::{Outcome, Value, require};
use crate::setup::{Setup, Space, Stage};

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// An atomic whose result is unused, which commutes with others of the same operation.
    Accumulate(Op),
}

/// Who accessed an element, and how.
#[derive(Clone, Copy, PartialEq)]
pub struct Visit {
    pub access: Access,
    pub invocation: u32,
    pub group: u32,
    /// The number of barriers that the workgroup had passed.
    pub phase: u32,
}

impl Visit {
    fn races_with(self, other: Visit) -> bool {
        let is_ordered =
            self.invocation == other.invocation || (self.group == other.group && self.phase != other.phase);
        !is_ordered && (self.access != other.access || self.access == Access::Write)
    }
}

#[derive(Clone)]
struct Element {
    value: Value,
    is_defined: bool,
    visits: Vec<Visit>,
}

pub struct Memories<'a> {
    setup: &'a Setup,
    /// A private array has one copy for each invocation of the workgroup, end to end.
    arrays: Vec<Vec<Element>>,
}

impl<'a> Memories<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        let mut memories = Self { setup, arrays: Vec::new() };
        memories.arrays = (0..setup.memories.len()).map(|memory| memories.first_contents(memory)).collect();
        memories
    }

    fn first_contents(&self, memory: usize) -> Vec<Element> {
        let memory = &self.setup.memories[memory];
        let is_private = matches!(memory.space, Space::Private | Space::Function);
        let copies = if is_private { self.setup.group_size() as usize } else { 1 };
        let is_defined = memory.space != Space::Workgroup;
        let element = |bits| Element { value: Some(bits), is_defined, visits: Vec::new() };
        memory.data.repeat(copies).into_iter().map(element).collect()
    }

    pub fn start_workgroup(&mut self) {
        for (index, memory) in self.setup.memories.iter().enumerate() {
            if matches!(memory.space, Space::Workgroup | Space::Private | Space::Function) {
                self.arrays[index] = self.first_contents(index);
            }
        }
    }

    /// The element's value, or `None` where robustness covers an index out of range.
    pub fn access(&mut self, memory: usize, index: u64, visit: Visit) -> Outcome<Option<&mut Value>> {
        let home = self.setup.memories[memory].alias_of.unwrap_or(memory);
        let memory = &self.setup.memories[home];
        let length = memory.data.len();
        if index >= length as u64 {
            // Drivers differ on an index whose offset in bytes wraps round.
            let is_near = (index as u32 as i32).unsigned_abs() < 1 << 24;
            require(self.setup.is_robust && memory.space == Space::Storage && is_near, "an index out of range")?;
            return Ok(None);
        }
        let is_private = matches!(memory.space, Space::Private | Space::Function);
        let copy = if is_private { visit.invocation % self.setup.group_size() } else { 0 };
        let element = &mut self.arrays[home][copy as usize * length + index as usize];
        require(element.is_defined || visit.access == Access::Write, "a read of undefined memory")?;
        element.is_defined = true;
        if memory.is_writable && !is_private {
            let runs_once = matches!(self.setup.stage, Stage::Compute | Stage::Fragment);
            require(runs_once || visit.access == Access::Write, "a read of what a repeated invocation writes")?;
            element.record(visit)?;
        }
        Ok(Some(&mut element.value))
    }

    pub fn outputs(&self) -> impl Iterator<Item = Vec<Value>> {
        let outputs = self.arrays.iter().zip(&self.setup.memories).filter(|(_, memory)| memory.is_output());
        outputs.map(|(array, _)| array.iter().map(|element| element.value).collect())
    }
}

impl Element {
    fn record(&mut self, visit: Visit) -> Outcome<()> {
        require(!self.visits.iter().any(|&earlier| earlier.races_with(visit)), "a data race")?;
        // Two invocations with the same access stand for any number, since any other differs from one of them.
        let alike = |other: &&Visit| Visit { invocation: visit.invocation, ..**other } == visit;
        if !self.visits.contains(&visit) && self.visits.iter().filter(alike).count() < 2 {
            self.visits.push(visit);
        }
        Ok(())
    }
}
