//! Sets of interface slots, and the variables that hold them while a shader runs.

use scoria_ir::shader::Shader;
use scoria_ir::{Builder, Local, Op, Slots, StageOp, Type, Value};

/// Some slots, which take a word each in ascending order. It holds every slot of a variable that is indexed at run
/// time, so that such a variable's words are adjacent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Record {
    slots: Vec<u16>,
}

impl FromIterator<u16> for Record {
    fn from_iter<I: IntoIterator<Item = u16>>(slots: I) -> Record {
        let mut slots = Vec::from_iter(slots);
        slots.sort_unstable();
        slots.dedup();
        Record { slots }
    }
}

impl Record {
    /// The inputs that a shader reads.
    pub fn inputs(shader: &Shader) -> Record {
        Uses::of(shader, |op| matches!(op, StageOp::Input(_))).all().collect()
    }

    pub fn slots(&self) -> &[u16] {
        &self.slots
    }

    pub fn words(&self) -> u32 {
        self.slots.len() as u32
    }

    pub fn word(&self, slot: u16) -> Option<u32> {
        self.slots.binary_search(&slot).ok().map(|word| word as u32)
    }

    /// The word of a slot of a variable, which stays inside the variable whatever the slot is.
    pub(super) fn locate(&self, b: &Builder, variable: Slots, slot: Value) -> Option<Value> {
        if let Some(word) = b.as_constant(slot).and_then(|slot| self.word(slot as u16)) {
            return Some(b.int(word));
        }
        let last = variable.count.checked_sub(1)?;
        let first_word = self.word(variable.first)?;
        let is_whole = self.word(variable.first + last)? == first_word + u32::from(last);
        is_whole.then(|| b.add(b.umin(b.sub(slot, variable.first), last), first_word))
    }
}

/// The slots that some of a shader's stage operations may touch.
#[derive(Default)]
pub(super) struct Uses {
    pub fixed: Vec<u16>,
    /// Those of variables that are indexed at run time.
    pub indexed: Vec<u16>,
}

impl Uses {
    pub fn of(shader: &Shader, counts: impl Fn(StageOp) -> bool) -> Uses {
        let function = &shader.function;
        let mut uses = Uses::default();
        function.body.for_each_inst(&mut |value| {
            let def = &function.values[value];
            if let Op::Stage(op @ (StageOp::Input(slots) | StageOp::Output(slots) | StageOp::SetOutput(slots))) = def.op
                && counts(op)
            {
                match function.constant(def.args[1]) {
                    Some(slot) => uses.fixed.push(slot as u16),
                    None => uses.indexed.extend(slots.first..slots.first + slots.count),
                }
            }
        });
        uses
    }

    pub fn all(self) -> impl Iterator<Item = u16> {
        self.fixed.into_iter().chain(self.indexed)
    }
}

/// One invocation's copy of an interface, at first all zeroes. Variables that are indexed at run time have a local of
/// their own, so that the rest stay in registers.
pub(super) struct Registers<'a> {
    b: &'a Builder,
    parts: [(Record, Local); 2],
}

impl<'a> Registers<'a> {
    pub fn new(b: &'a Builder, uses: Uses) -> Self {
        let parts = [uses.indexed, uses.fixed].map(Record::from_iter).map(|record| {
            let local = b.local(record.words().max(1));
            (record, local)
        });
        Registers { b, parts }
    }

    pub fn outputs(b: &'a Builder, shader: &Shader) -> Self {
        Registers::new(b, Uses::of(shader, |op| !matches!(op, StageOp::Input(_))))
    }

    fn locate(&self, variable: Slots, slot: Value) -> Option<(Local, Value)> {
        self.parts.iter().find_map(|(record, local)| Some((*local, record.locate(self.b, variable, slot)?)))
    }

    pub fn read(&self, variable: Slots, slot: Value) -> Option<Value> {
        self.locate(variable, slot).map(|(local, word)| self.b.get_element(local, Type::I32, word))
    }

    fn write(&self, variable: Slots, slot: Value, value: Value) {
        if let Some((local, word)) = self.locate(variable, slot) {
            self.b.set_element(local, word, value);
        }
    }

    pub fn get(&self, slot: u16) -> Value {
        self.read(Slots { first: slot, count: 1 }, self.b.int(slot)).unwrap_or_else(|| self.b.int(0))
    }

    pub fn set(&self, slot: u16, value: Value) {
        self.write(Slots { first: slot, count: 1 }, self.b.int(slot), value);
    }

    /// Builds an access to the outputs, and ignores any other operation.
    pub fn access_output(&self, op: StageOp, args: &[Value]) -> Option<Value> {
        match op {
            StageOp::Output(variable) => return self.read(variable, args[1]),
            StageOp::SetOutput(variable) => self.write(variable, args[1], args[2]),
            _ => {}
        }
        None
    }
}
