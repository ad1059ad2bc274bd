//! The back end for every CPU. Only this crate knows Cranelift, whose vectors are 128 bits wide: one quad.

mod arithmetic;
mod control;

mod folding;
mod lane_loop;
mod load;
mod registers;
mod schedule;
mod store;
mod target;

pub use target::{CodeGenerator, Cpu};

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use scoria_abi::{Code, Host};
use scoria_ir::{self as ir, Function, Label, Observers, Op, Service, Spread, Value, spreads};

use smallvec::{SmallVec, smallvec};
use std::collections::VecDeque;
use std::mem::offset_of;

type Reg = clif::Value;
type Regs = SmallVec<[Reg; 4]>;
/// Offsets, whether they are unsigned, and the block in which they were extended to 64 bits.
type InBlock = (Reg, bool, Option<clif::Block>);

const FLAGS: clif::MemFlagsData = clif::MemFlagsData::new().with_notrap();

struct Emitter<'a> {
    function: &'a Function,
    target: &'a CodeGenerator,
    cursor: FuncCursor<'a>,
    spreads: SecondaryMap<Value, Spread>,
    registers: SecondaryMap<Value, Regs>,
    /// The elements of loads that have several, by quad.
    parts: FxHashMap<(Value, usize), Vec<Regs>>,
    /// Offsets that have been extended to 64 bits in a block.
    extended: FxHashMap<InBlock, Reg>,
    /// The offsets that were last taken out of a vector, for each quad.
    last_gathers: Vec<Option<(InBlock, [Reg; 4])>>,
    blocks: SecondaryMap<Label, Option<clif::Block>>,
    resume_points: Vec<clif::Block>,
    arguments: Regs,
    /// Where in scratch memory the values lie that are used from there.
    homes: SecondaryMap<Value, Option<i32>>,
    scratch_bytes: u64,
    loop_invariants: cranelift_entity::EntitySet<Value>,
    /// Loads that are emitted when their one use asks for them, so that they become its operand.
    deferred: cranelift_entity::EntitySet<Value>,
    use_counts: SecondaryMap<Value, u32>,
    /// The address of the constants.
    pool: Reg,
    constants: Vec<u128>,
    /// The last few loads of constants, the newest first.
    recent_constants: VecDeque<(u128, Option<clif::Block>, Reg)>,
    /// Where each table lies among the constants.
    tables: Vec<i64>,
    services: Vec<Service>,
    host_call: clif::SigRef,
    /// Where loops over lanes keep their operands.
    lane_slot: clif::StackSlot,
}

/// Fills `out`, and gives the code as far as its constants.
fn translate(function: &Function, target: &CodeGenerator, out: &mut clif::Function) -> Code {
    out.signature = target.kernel_signature();
    let host_call = out.import_signature(CodeGenerator::trampoline_signature());
    let lane_slot = out.create_sized_stack_slot(clif::StackSlotData::new(clif::StackSlotKind::ExplicitSlot, 0, 4));
    let entry = out.dfg.make_block();
    let arguments: Regs =
        (0..out.signature.params.len()).map(|_| out.dfg.append_block_param(entry, types::I64)).collect();
    let mut cursor = FuncCursor::new(out);
    let spreads = spreads(function);
    cursor.insert_block(entry);
    let pool = cursor.ins().load(
        types::I64,
        FLAGS,
        arguments[ir::Argument::Host as usize],
        offset_of!(Host, constants) as i32,
    );
    let mut constants = Vec::new();
    let mut tables = Vec::new();
    for table in &function.tables {
        tables.push(size_of_val(&constants[..]) as i64);
        constants.extend(
            table.chunks(4).map(|words| words.iter().rfold(0, |vector, &word| vector << 32 | u128::from(word))),
        );
    }
    let mut emitter = Emitter {
        function,
        target,
        cursor,
        loop_invariants: if target.has_memory_operands() {
            schedule::loop_invariants(function, &spreads)
        } else {
            Default::default()
        },
        spreads,
        registers: SecondaryMap::with_capacity(function.values.len()),
        parts: FxHashMap::default(),
        extended: FxHashMap::default(),
        last_gathers: vec![None; function.lanes as usize / 4],
        blocks: SecondaryMap::new(),
        resume_points: Vec::new(),
        arguments,
        deferred: Default::default(),
        use_counts: function.use_counts(),
        scratch_bytes: function.scratch_bytes,
        homes: SecondaryMap::new(),
        pool,
        constants,
        recent_constants: VecDeque::new(),
        tables,
        services: Vec::new(),
        host_call,
        lane_slot,
    };
    emitter.region(&function.body);
    let Emitter { constants, services, scratch_bytes, .. } = emitter;
    Code { bytes: bytemuck::cast_slice(&constants).into(), services, scratch_bytes, ..Code::empty(function) }
}

impl Emitter<'_> {
    /// One quad's part of an instruction that needs no other quad. A scalar has only the first.
    fn inst_in_quad(&mut self, value: Value, quad: usize) {
        let def = &self.function.values[value];
        let spread = self.spreads[value];
        let args = &def.args[..];
        let first_lane = 4 * quad as u32;
        let regs = match def.op {
            Op::Argument(argument) => smallvec![self.arguments[argument as usize]],
            Op::Table(index) => smallvec![self.cursor.ins().iadd_imm_u(self.pool, self.tables[index as usize])],
            Op::Part(index) => {
                let elements = self.parts[&(args[0], quad)][usize::from(index)].clone();
                elements.iter().map(|&reg| self.cast(reg, registers::register_type(def.ty, spread))).collect()
            }
            Op::Widen if quad > 0 && self.spreads[args[0]] == Spread::Scalar => {
                self.registers[value][..self.registers[value].len() / quad].into()
            }
            Op::Widen => self.in_quad(args[0], Spread::Wide, quad),
            Op::LaneIndex => smallvec![self.words([0, 1, 2, 3].map(|lane| first_lane + lane))],
            Op::LaneInQuad => smallvec![self.words([0, 1, 2, 3])],
            Op::QuadIndex => smallvec![self.constant(types::I32, quad as u64)],
            Op::QuadFirst => smallvec![self.lane_of(args[0], first_lane as usize)],
            Op::Permute(permutation) => self.permute(args[0], permutation, quad),
            Op::Load(access) => self.load(value, access, quad),
            Op::Store(access) => return self.store(def, access, spread, quad),
            Op::Restore(offset, _) => self.restore(args[0], offset, def.ty, spread, quad),
            _ => self.arithmetic(def, spread, quad),
        };
        self.registers[value].extend(regs);
    }

    /// An instruction that takes all quads at once.
    fn inst(&mut self, value: Value) {
        let def = &self.function.values[value];
        let args = &self.function.values[value].args[..];
        match def.op {
            Op::Permute(_) => (0..self.quads()).for_each(|quad| self.inst_in_quad(value, quad)),
            Op::Shuffle => self.registers[value] = self.shuffle(args[0], args[1]),
            Op::Ballot => self.registers[value] = smallvec![self.ballot(args[0])],
            Op::Any => self.registers[value] = smallvec![self.any(args[0])],
            Op::Atomic(atomic, access) if !access.masked => {
                self.registers[value] = self.atomic_in_every_lane(atomic, access, def)
            }
            Op::Atomic(atomic, access) => self.registers[value] = self.atomic(atomic, access, def),
            Op::Store(access) => self.store_lane_by_lane(def, access),
            Op::Save(offset) => self.save(args[0], offset, args[1]),
            Op::Fence(observers) if observers == Observers::Workgroup || self.target.orders_memory => {}
            Op::Fence(_) => _ = self.cursor.ins().fence(),
            Op::Resume => self.resume(args[0]),
            Op::Suspend(point, label) => self.suspend(point, label),
            Op::Host(service) => self.call(service, args),
            Op::Report(message) => self.call(Service::Report(message), &[]),
            // Outside a team, the lanes of the one group have already met.
            Op::Barrier | Op::Rare => {}
            op => unreachable!("{op:?} is lowered before the back end"),
        }
        self.send_home(value);
    }

    fn call(&mut self, service: Service, args: &[Value]) {
        let host = self.arguments[ir::Argument::Host as usize];
        let mut passed = vec![host, self.cursor.ins().iconst(types::I64, self.services.len() as i64)];
        self.services.push(service);
        for &arg in args {
            let reg = self.scalar(arg);
            passed.push(if self.type_of(reg) == types::I64 { reg } else { self.cursor.ins().uextend(types::I64, reg) });
        }
        passed.resize(target::HOST_CALL_ARGUMENTS, host);
        let trampoline = self.cursor.ins().load(types::I64, FLAGS, host, offset_of!(Host, trampoline) as i32);
        self.cursor.ins().call_indirect(self.host_call, trampoline, &passed);
    }
}
