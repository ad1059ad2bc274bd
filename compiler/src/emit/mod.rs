//! The back end. Only this module knows Cranelift, whose vectors are 128 bits wide: one quad.

mod arithmetic;
mod control;
mod executable;
mod lane_loop;
mod load;
mod registers;
mod store;
mod target;

pub use executable::Executable;
pub use target::{Cpu, Target};

use crate::ir::{self, Function, Label, Op, Service, Spread, Value};
use crate::lanes::spreads;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

/// A kernel's machine code, which holds no address and so can be cached.
#[derive(Serialize, Deserialize)]
pub struct Code {
    pub bytes: Vec<u8>,
    /// What the code's calls to the host refer to by index.
    pub services: Vec<Service>,
    pub messages: Vec<String>,
    pub lanes: u32,
    pub scratch_bytes: u64,
    pub preserves_denormals: bool,
}

type Reg = clif::Value;
type Regs = SmallVec<[Reg; 4]>;

const FLAGS: clif::MemFlagsData = clif::MemFlagsData::new().with_notrap();

struct Emitter<'a> {
    function: &'a Function,
    target: &'a Target,
    cursor: FuncCursor<'a>,
    spreads: SecondaryMap<Value, Spread>,
    registers: SecondaryMap<Value, Regs>,
    /// The elements of loads that have several.
    parts: FxHashMap<Value, Vec<Regs>>,
    blocks: SecondaryMap<Label, Option<clif::Block>>,
    resume_points: Vec<clif::Block>,
    arguments: Regs,
    services: Vec<Service>,
    host_call: clif::SigRef,
    /// Where loops over lanes keep their operands.
    lane_slot: clif::StackSlot,
}

/// Fills `out`, and gives the services that it calls.
fn translate(function: &Function, target: &Target, out: &mut clif::Function) -> Vec<Service> {
    out.signature = target.kernel_signature();
    let host_call = out.import_signature(Target::trampoline_signature());
    let lane_slot = out.create_sized_stack_slot(clif::StackSlotData::new(clif::StackSlotKind::ExplicitSlot, 0, 4));
    let entry = out.dfg.make_block();
    let arguments = (0..out.signature.params.len()).map(|_| out.dfg.append_block_param(entry, types::I64)).collect();
    let mut emitter = Emitter {
        function,
        target,
        cursor: FuncCursor::new(out),
        spreads: spreads(function),
        registers: SecondaryMap::with_capacity(function.values.len()),
        parts: FxHashMap::default(),
        blocks: SecondaryMap::new(),
        resume_points: Vec::new(),
        arguments,
        services: Vec::new(),
        host_call,
        lane_slot,
    };
    emitter.cursor.insert_block(entry);
    emitter.region(&function.body);
    emitter.services
}

impl Emitter<'_> {
    fn inst(&mut self, value: Value) -> Regs {
        let (def, spread) = (&self.function.values[value], self.spreads[value]);
        let (quads, args) = (0..self.quads() as u32, &def.args[..]);
        match def.op {
            Op::Argument(argument) => smallvec![self.arguments[argument as usize]],
            Op::Part(index) => {
                let elements = self.parts[&args[0]][usize::from(index)].clone();
                elements.iter().map(|&reg| self.cast(reg, registers::register_type(def.ty, spread))).collect()
            }
            Op::Widen => self.operand(args[0], Spread::Wide),
            Op::LaneIndex => quads.map(|quad| self.words([0, 1, 2, 3].map(|lane| 4 * quad + lane))).collect(),
            Op::LaneInQuad => smallvec![self.words([0, 1, 2, 3]); self.quads()],
            Op::QuadIndex => quads.map(|quad| self.cursor.ins().iconst(types::I32, i64::from(quad))).collect(),
            Op::QuadFirst => quads.map(|quad| self.lane_of(args[0], 4 * quad as usize)).collect(),
            Op::Permute(pattern) => self.permute(args[0], pattern),
            Op::Shuffle => self.shuffle(args[0], args[1]),
            Op::Ballot => smallvec![self.ballot(args[0])],
            Op::Any => smallvec![self.any(args[0])],
            Op::Load(access) => self.load(value, access),
            Op::Restore(offset, _) => self.restore(args[0], offset, def.ty, spread),
            Op::Atomic(atomic, access) => self.atomic(atomic, access, def),
            Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Convert(_) | Op::Fma | Op::Select => {
                self.arithmetic(def, spread)
            }
            _ => {
                self.effect(def, spread);
                Regs::new()
            }
        }
    }

    fn effect(&mut self, def: &ir::Def, spread: Spread) {
        match def.op {
            Op::Store(access) => self.store(def, access, spread),
            Op::Save(offset) => self.save(def.args[0], offset, def.args[1]),
            Op::Fence if self.target.orders_memory => {}
            Op::Fence => _ = self.cursor.ins().fence(),
            Op::Resume => self.resume(def.args[0]),
            Op::Suspend(point, label) => self.suspend(point, label),
            Op::Call(service) => self.call(service, &def.args),
            Op::Report(message) => self.call(Service::Report(message), &[]),
            // Outside a team, the lanes of the one group have already met.
            Op::Barrier => {}
            op => unreachable!("{op:?} is lowered before the back end"),
        }
    }

    fn call(&mut self, service: Service, args: &[Value]) {
        let block = self.cursor.current_block().filter(|&block| Some(block) != self.cursor.func.layout.entry_block());
        if let (Service::Gather { .. }, Some(block)) = (service, block) {
            self.cursor.func.layout.set_cold(block);
        }
        let host = self.arguments[ir::Argument::Host as usize];
        let mut passed = vec![host, self.cursor.ins().iconst(types::I64, self.services.len() as i64)];
        self.services.push(service);
        for &arg in args {
            let reg = self.scalar(arg);
            passed.push(if self.type_of(reg) == types::I64 { reg } else { self.cursor.ins().uextend(types::I64, reg) });
        }
        passed.resize(target::HOST_CALL_ARGUMENTS, host);
        let trampoline =
            self.cursor.ins().load(types::I64, FLAGS, host, std::mem::offset_of!(crate::host::Host, trampoline) as i32);
        self.cursor.ins().call_indirect(self.host_call, trampoline, &passed);
    }
}
