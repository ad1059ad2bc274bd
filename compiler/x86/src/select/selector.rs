//! The state of selection, and which code takes each operation.

use super::builder::{MachineBuilder, compute, perform};
use super::forms::Forms;
use super::quads::Costs;
use crate::frame::ScratchFrame;
use crate::machine::{Home, InstOperand, MachineBlock, RBX, Reg};
use crate::opcodes::{ADDRESS, OpcodeKind, STORE, plain};
use crate::target::Target;
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use scoria_ir::{Argument, Convert, Def, Function, Label, Op, Service, Spread, Value, spreads};
use scoria_passes::schedule::Schedule;

pub struct Selector<'a> {
    pub target: Target,
    pub function: &'a Function,
    pub b: MachineBuilder,
    pub spreads: SecondaryMap<Value, Spread>,
    pub forms: SecondaryMap<Value, Forms>,
    /// The elements of loads that have several, by slice.
    pub parts: FxHashMap<(Value, usize), Vec<Forms>>,
    /// For vectors that were loaded as 16-bit elements, the register that holds those side by side.
    pub packed_shorts: FxHashMap<Reg, Reg>,
    pub use_counts: SecondaryMap<Value, u32>,
    /// The values that have no use but to become vectors.
    pub only_widened: EntitySet<Value>,
    /// The uniform operands of operations on quads. They become vectors where they are defined, and so outside loops.
    quad_operands: EntitySet<Value>,
    pub quad_costs: SecondaryMap<Value, Costs>,
    pub blocks: SecondaryMap<Label, Option<MachineBlock>>,
    pub resume_points: Vec<MachineBlock>,
}

impl<'a> Selector<'a> {
    pub fn new(function: &'a Function, target: Target) -> Self {
        let use_counts = function.use_counts();
        let mut widenings = SecondaryMap::<Value, u32>::new();
        let mut only_widened = EntitySet::new();
        let spreads = spreads(function);
        let mut quad_operands = EntitySet::new();
        function.body.for_each_inst(&mut |value| {
            let def = &function.values[value];
            if spreads[value] == Spread::Quad && def.ty.bits() < 64 && def.op.access().is_none() {
                quad_operands.extend(def.args.iter().copied().filter(|&arg| spreads[arg] == Spread::Scalar));
            }
            if def.op == Op::Widen || def.op == Op::Convert(Convert::Bitcast) && def.ty.is_float() {
                let arg = def.args[0];
                widenings[arg] += 1;
                only_widened.extend((widenings[arg] == use_counts[arg]).then_some(arg));
            }
        });
        Selector {
            target,
            function,
            b: MachineBuilder::new(target, ScratchFrame::after(function.scratch_bytes, target)),
            spreads,
            quad_operands,
            quad_costs: SecondaryMap::new(),
            forms: SecondaryMap::with_capacity(function.values.len()),
            parts: FxHashMap::default(),
            packed_shorts: FxHashMap::default(),
            use_counts,
            only_widened,
            blocks: SecondaryMap::new(),
            resume_points: Vec::new(),
        }
    }

    pub fn def(&self, value: Value) -> &'a Def {
        &self.function.values[value]
    }

    pub fn is_long(&self, value: Value) -> bool {
        self.def(value).ty.bits() == 64
    }

    /// Those of a slice.
    pub fn lanes(&self) -> usize {
        self.target.lanes()
    }

    /// Those of a slice, which are as many as a vector's segments.
    pub fn quads(&self) -> usize {
        self.lanes() / 4
    }

    pub fn all_quads(&self) -> usize {
        self.function.lanes as usize / 4
    }

    pub fn slices(&self) -> usize {
        self.function.lanes as usize / self.lanes()
    }

    pub fn schedule(&self) -> Schedule<'_> {
        let registers = self.target.vector_registers();
        Schedule { function: self.function, spreads: &self.spreads, register_lanes: self.lanes(), registers }
    }

    /// Instructions in which no slice depends on another.
    pub fn run(&mut self, run: &[Value]) {
        let together = self.schedule().interleaved_slices(run);
        let run = &self.in_latency_order(run, together);
        for first in (0..self.slices()).step_by(together) {
            for &value in run {
                let end = if self.spreads[value] == Spread::Scalar { 1 } else { first + together };
                (first..end).for_each(|slice| self.inst_in_slice(value, slice));
            }
        }
    }

    /// One slice's part of an instruction. A uniform value has only the first.
    fn inst_in_slice(&mut self, value: Value, slice: usize) {
        let def = self.def(value);
        let args = &def.args[..];
        let forms = match def.op {
            Op::Argument(Argument::Scratch) => Forms::of_scalars([self.b.pinned(RBX)]),
            Op::Argument(argument) => {
                Forms::of_scalars([self.b.fixed(Home::Frame(self.b.program.frame.argument(argument)))])
            }
            Op::Table(index) => {
                let table = self.b.table(&self.function.tables[index as usize]);
                Forms::of_scalars([compute!(self.b, ADDRESS.of(true), InstOperand::Inside(table, 0))])
            }
            Op::Part(index) => self.loaded(value, args[0], self.parts[&(args[0], slice)][usize::from(index)].clone()),
            Op::Widen => self.widen(args[0], slice),
            Op::LaneIndex | Op::LaneInQuad | Op::QuadIndex => self.lane_numbers(def.op, slice),
            Op::QuadFirst => self.quad_first(args[0], slice),
            Op::Permute(permutation) => Forms::of_vectors([self.permute(args[0], permutation, slice)]),
            Op::Load(access) => self.load(value, access, slice),
            Op::Store(access) => return self.store(value, access, slice),
            Op::Restore(offset, _) => self.restore(value, offset, slice),
            _ => self.arithmetic(value, slice),
        };
        self.forms[value].append(forms);
        if self.quad_operands.contains(value) && self.forms[value].vectors.is_empty() {
            let vector = self.vector(value, 0);
            self.forms[value].vectors.push(vector);
        }
    }

    /// An instruction that takes all slices at once.
    pub fn inst(&mut self, value: Value) {
        let def = self.def(value);
        let args = &def.args[..];
        match def.op {
            Op::Permute(_) => (0..self.slices()).for_each(|slice| self.inst_in_slice(value, slice)),
            Op::Shuffle => self.forms[value] = self.shuffle(args[0], args[1]),
            Op::Ballot => self.forms[value] = Forms::of_scalars([self.ballot(args[0])]),
            Op::Any => self.forms[value] = self.any(args[0]),
            Op::Atomic(atomic, access) => self.forms[value] = self.atomic(value, atomic, access),
            Op::Store(access) => self.store_lane_by_lane(def, access),
            Op::Save(offset) => self.save(args[0], offset, args[1]),
            Op::Resume => self.resume(args[0]),
            Op::Suspend(point, label) => self.suspend(point, label),
            Op::Host(service) => self.call_host(service, args),
            Op::Report(message) => self.call_host(Service::Report(message), &[]),
            // On x86, plain loads acquire and plain stores release. Outside a team, the lanes have already met.
            Op::Fence(_) | Op::Barrier | Op::Rare => {}
            op => unreachable!("{op:?} is lowered before the back end"),
        }
    }

    fn call_host(&mut self, service: Service, args: &[Value]) {
        let mut words = vec![self.b.number(self.b.program.services.len() as u64)];
        words.extend(args.iter().map(|&arg| self.scalar(arg, 0)));
        self.b.program.services.push(service);
        for (index, word) in words.into_iter().enumerate() {
            let place = self.b.in_scratch(self.b.program.frame.host_call_word(index));
            perform!(self.b, STORE.of(true).of_kind(OpcodeKind::Writes), place, word);
        }
        perform!(self.b, plain(iced_x86::Code::Call_rel32_64, &[]).of_kind(OpcodeKind::CallsHost));
    }
}
