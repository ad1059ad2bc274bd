//! How values lie in registers, and operations that move them between lanes.
//!
//! A scalar `Bool` is a byte that holds 0 or 1. A wide one is a mask with 32 bits for each lane.

use super::*;
use clif::condcodes::IntCC;
use scoria_ir::Type;

/// How many registers may hold constants, where a load is an instruction of its own.
const CONSTANT_REGISTERS: usize = 6;

pub fn register_type(ty: Type, spread: Spread) -> clif::Type {
    let (scalar, vector) = match ty {
        Type::Void | Type::Bool => (types::I8, types::I32X4),
        Type::I32 => (types::I32, types::I32X4),
        Type::I64 => (types::I64, types::I64X2),
        Type::F32 => (types::F32, types::F32X4),
        Type::F64 => (types::F64, types::F64X2),
    };
    if spread == Spread::Wide { vector } else { scalar }
}

/// The number of registers that hold a value.
pub fn register_count(spread: Spread, ty: Type, lanes: u32) -> usize {
    match spread {
        Spread::Scalar => 1,
        Spread::Wide if ty.bits() == 64 => lanes as usize / 2,
        Spread::Quad | Spread::Wide => lanes as usize / 4,
    }
}

impl Emitter<'_> {
    pub(super) fn quads(&self) -> usize {
        self.function.lanes as usize / 4
    }

    pub(super) fn type_of(&self, reg: Reg) -> clif::Type {
        self.cursor.func.dfg.value_type(reg)
    }

    pub(super) fn cast(&mut self, reg: Reg, to: clif::Type) -> Reg {
        // Looking through an earlier cast lets Cranelift see the load or the comparison behind it.
        let dfg = &self.cursor.func.dfg;
        let earlier = dfg.value_def(reg).inst().filter(|&inst| dfg.insts[inst].opcode() == clif::Opcode::Bitcast);
        let reg = earlier.map_or(reg, |inst| dfg.inst_args(inst)[0]);
        if let Some(address) =
            self.constant_address(reg).filter(|_| self.type_of(reg) != to && self.target.has_memory_operands())
        {
            return self.cursor.ins().load(to, FLAGS, self.pool, address);
        }
        let flags = clif::MemFlagsData::new().with_endianness(clif::Endianness::Little);
        if self.type_of(reg) == to { reg } else { self.cursor.ins().bitcast(to, flags, reg) }
    }

    /// Where in the pool the register was loaded from, if it was.
    fn constant_address(&self, reg: Reg) -> Option<i32> {
        let dfg = &self.cursor.func.dfg;
        match dfg.insts[dfg.value_def(reg).inst()?] {
            clif::InstructionData::Load { arg, offset, .. } if arg == self.pool && self.type_of(reg).is_vector() => {
                Some(offset.into())
            }
            _ => None,
        }
    }

    /// Unlike Cranelift's own constants, a load becomes an operand of the instruction right after it.
    pub(super) fn vector(&mut self, ty: clif::Type, bytes: &[u8]) -> Reg {
        let constant: u128 = bytemuck::pod_read_unaligned(bytes);
        if constant == 0 || constant == u128::MAX {
            let constant = self.cursor.func.dfg.constants.insert(bytes.into());
            return self.cursor.ins().vconst(ty, constant);
        }
        let block = self.cursor.current_block();
        if let Some(&(.., reg)) =
            self.recent_constants.iter().find(|&&(bits, home, _)| (bits, home) == (constant, block))
        {
            return self.cast(reg, ty);
        }
        let index = self.constants.iter().position(|&other| other == constant).unwrap_or_else(|| {
            self.constants.push(constant);
            self.constants.len() - 1
        });
        let reg = self.cursor.ins().load(ty, FLAGS, self.pool, 16 * index as i32);
        if !self.target.has_memory_operands() {
            self.recent_constants.push_front((constant, block, reg));
            self.recent_constants.truncate(CONSTANT_REGISTERS);
        }
        reg
    }

    pub(super) fn words(&mut self, words: [u32; 4]) -> Reg {
        self.vector(types::I32X4, bytemuck::bytes_of(&words))
    }

    /// Constants are made where they are used, so that they hold no register in between.
    pub(super) fn constant(&mut self, ty: clif::Type, bits: u64) -> Reg {
        match ty {
            types::F32 => self.cursor.ins().f32const(clif::immediates::Ieee32::with_bits(bits as u32)),
            types::F64 => self.cursor.ins().f64const(clif::immediates::Ieee64::with_bits(bits)),
            _ if !ty.is_vector() => self.cursor.ins().iconst(ty, bits as i64),
            _ if ty.lane_bits() == 64 => self.vector(ty, bytemuck::bytes_of(&[bits; 2])),
            _ => self.vector(ty, bytemuck::bytes_of(&[bits as u32; 4])),
        }
    }

    /// Moves a loop invariant to scratch memory, once all its registers are defined.
    pub(super) fn send_home(&mut self, value: Value) {
        if self.loop_invariants.contains(value) {
            let regs = &mut self.registers[value];
            if regs.iter().all(|reg| *reg == regs[0]) {
                regs.truncate(1);
            }
            let home = self.scratch_bytes as i32;
            let scratch = self.arguments[ir::Argument::Scratch as usize];
            self.scratch_bytes += 16 * self.registers[value].len() as u64;
            for (index, &reg) in (0..).zip(&self.registers[value]) {
                self.cursor.ins().store(FLAGS, reg, scratch, home + 16 * index);
            }
            self.homes[value] = Some(home);
        }
    }

    pub(super) fn scalar(&mut self, value: Value) -> Reg {
        self.in_quad(value, Spread::Scalar, 0)[0]
    }

    /// All the registers of a value, in a spread that is at least its own.
    pub(super) fn operand(&mut self, value: Value, spread: Spread) -> Regs {
        let quads = if spread == Spread::Scalar { 1 } else { self.quads() };
        (0..quads).flat_map(|quad| self.in_quad(value, spread, quad)).collect()
    }

    /// The registers of one quad: two for 64-bit vectors, and otherwise one.
    pub(super) fn in_quad(&mut self, value: Value, spread: Spread, quad: usize) -> Regs {
        let ty = self.function.values[value].ty;
        let own = self.spreads[value];
        let count = register_count(spread, ty, 4);
        let register_type = register_type(ty, spread);
        if let Some(bits) = self.function.constant(value) {
            let is_mask = ty == Type::Bool && spread == Spread::Wide;
            return smallvec![self.constant(register_type, if is_mask { bits.wrapping_neg() } else { bits }); count];
        }
        debug_assert!(own <= spread, "{value} is needed as {spread:?}");
        let defined_quads = self.registers[value].len() / register_count(own, ty, 4);
        if self.deferred.contains(value) && defined_quads == if own == Spread::Scalar { 0 } else { quad } {
            self.inst_in_quad(value, defined_quads);
        }
        let indices = quad * count..(quad + 1) * count;
        match (own, self.homes[value]) {
            (Spread::Wide, None) => self.registers[value][indices].into(),
            (Spread::Wide, Some(home)) => {
                let stored = self.registers[value].len();
                let scratch = self.arguments[ir::Argument::Scratch as usize];
                let load =
                    |index| self.cursor.ins().load(register_type, FLAGS, scratch, home + 16 * (index % stored) as i32);
                indices.map(load).collect()
            }
            _ => {
                let mut reg = self.registers[value][if own == Spread::Quad { quad } else { 0 }];
                if spread == Spread::Wide {
                    reg = if ty == Type::Bool { self.cursor.ins().bmask(types::I32, reg) } else { reg };
                    reg = self.cursor.ins().splat(register_type, reg);
                }
                smallvec![reg; count]
            }
        }
    }

    pub(super) fn lane_of(&mut self, value: Value, lane: usize) -> Reg {
        let ty = self.function.values[value].ty;
        let spread = self.spreads[value];
        let regs = self.in_quad(value, spread, lane / 4);
        if spread != Spread::Wide {
            return regs[0];
        }
        let per_register = 4 / regs.len();
        let element = self.cursor.ins().extractlane(regs[lane % 4 / per_register], (lane % per_register) as u8);
        if ty == Type::Bool { self.is_set(element) } else { element }
    }

    fn is_set(&mut self, integer: Reg) -> Reg {
        self.cursor.ins().icmp_imm_u(IntCC::NotEqual, integer, 0)
    }

    /// Vectors that hold these lanes, which are not `Bool`.
    pub(super) fn join_lanes(&mut self, lanes: &[Reg]) -> Regs {
        let per_vector = 16 / self.type_of(lanes[0]).bytes();
        let ty = self.type_of(lanes[0]).by(per_vector).expect("a vector type exists for each element");
        let join = |lanes: &[Reg]| {
            let first = self.cursor.ins().scalar_to_vector(ty, lanes[0]);
            (1..)
                .zip(&lanes[1..])
                .fold(first, |vector, (index, &lane)| self.cursor.ins().insertlane(vector, lane, index as u8))
        };
        lanes.chunks(per_vector as usize).map(join).collect()
    }

    /// Picks four of the eight 32-bit words of two vectors.
    pub(super) fn pick_words(&mut self, a: Reg, b: Reg, words: [u8; 4]) -> Reg {
        self.pick_bytes(a, b, std::array::from_fn(|byte| 4 * words[byte / 4] + byte as u8 % 4))
    }

    pub(super) fn pick_bytes(&mut self, a: Reg, b: Reg, bytes: [u8; 16]) -> Reg {
        let ty = self.type_of(a);
        let mask = self.cursor.func.dfg.immediates.push(bytes[..].into());
        let [a, b] = [a, b].map(|reg| self.cast(reg, types::I8X16));
        let picked = self.cursor.ins().shuffle(a, b, mask);
        self.cast(picked, ty)
    }

    /// Rows become columns.
    pub(super) fn transpose(&mut self, [a, b, c, d]: [Reg; 4]) -> [Reg; 4] {
        let low = [self.pick_words(a, b, [0, 4, 1, 5]), self.pick_words(c, d, [0, 4, 1, 5])];
        let high = [self.pick_words(a, b, [2, 6, 3, 7]), self.pick_words(c, d, [2, 6, 3, 7])];
        let front = [0, 1, 4, 5];
        let back = [2, 3, 6, 7];
        [(low, front), (low, back), (high, front), (high, back)].map(|([a, b], words)| self.pick_words(a, b, words))
    }

    pub(super) fn permute(&mut self, value: Value, permutation: ir::Permutation, quad: usize) -> Regs {
        let sources = [0, 1, 2, 3].map(|lane| permutation.source(4 * quad + lane));
        if self.function.values[value].ty.bits() == 64 {
            let picked = sources.map(|lane| self.lane_of(value, lane));
            return self.join_lanes(&picked);
        }
        let first = sources[0] / 4;
        let second = sources.iter().map(|lane| lane / 4).find(|&other| other != first);
        let a = self.in_quad(value, Spread::Wide, first)[0];
        let b = second.map_or(a, |second| self.in_quad(value, Spread::Wide, second)[0]);
        smallvec![self.pick_words(a, b, sources.map(|lane| (lane % 4 + if lane / 4 == first { 0 } else { 4 }) as u8))]
    }

    pub(super) fn shuffle(&mut self, value: Value, lane: Value) -> Regs {
        let ty = self.function.values[value].ty;
        let lanes = self.function.lanes as usize;
        if let Some(lane) = self.function.constant(lane) {
            return smallvec![self.lane_of(value, lane as usize % lanes)];
        }
        let array = self.spill(value, &mut 0);
        let pick = |emitter: &mut Self, index: usize| {
            let lane = emitter.lane_of(lane, index);
            let last = emitter.constant(types::I32, lanes as u64 - 1);
            let lane = emitter.cursor.ins().band(lane, last);
            let lane = emitter.cursor.ins().uextend(types::I64, lane);
            emitter.element(array, lane)
        };
        if self.spreads[lane] == Spread::Scalar {
            let element = pick(self, 0);
            return smallvec![if ty == Type::Bool { self.is_set(element) } else { element }];
        }
        let picked: Vec<_> = (0..lanes).map(|index| pick(self, index)).collect();
        self.join_lanes(&picked)
    }

    pub(super) fn ballot(&mut self, mask: Value) -> Reg {
        if let Some(holds) = self.function.constant(mask) {
            return self.constant(types::I64, holds * (u64::MAX >> (u64::BITS - self.function.lanes)));
        }
        let regs = self.operand(mask, Spread::Wide);
        let first = self.cursor.ins().vhigh_bits(types::I64, regs[0]);
        (1..).zip(&regs[1..]).fold(first, |bits, (quad, &reg)| {
            let more = self.cursor.ins().vhigh_bits(types::I64, reg);
            let count = self.constant(types::I32, 4 * quad);
            let more = self.cursor.ins().ishl(more, count);
            self.cursor.ins().bor(bits, more)
        })
    }

    pub(super) fn any(&mut self, mask: Value) -> Reg {
        let def = &self.function.values[mask];
        let negated = def.op == Op::Unary(ir::Unary::Not);
        let spread = self.spreads[mask];
        if negated && spread == Spread::Wide {
            let all = self.operand(def.args[0], spread).into_iter().reduce(|a, b| self.cursor.ins().band(a, b));
            let bits = self.cursor.ins().vhigh_bits(types::I32, all.expect("a value has registers"));
            return self.cursor.ins().icmp_imm_u(IntCC::NotEqual, bits, 15);
        }
        let any = self.operand(mask, spread).into_iter().reduce(|a, b| self.cursor.ins().bor(a, b));
        let any = any.expect("a value has registers");
        if spread != Spread::Wide {
            return any;
        }
        let bits = self.cursor.ins().vhigh_bits(types::I32, any);
        self.is_set(bits)
    }

    pub(super) fn save(&mut self, address: Value, offset: u32, value: Value) {
        let address = self.scalar(address);
        for (index, reg) in (0..).zip(self.operand(value, self.spreads[value])) {
            self.cursor.ins().store(FLAGS, reg, address, offset.cast_signed() + 16 * index);
        }
    }

    pub(super) fn restore(&mut self, address: Value, offset: u32, ty: Type, spread: Spread, quad: usize) -> Regs {
        let address = self.scalar(address);
        let count = register_count(spread, ty, 4);
        let load = |index| {
            self.cursor.ins().load(register_type(ty, spread), FLAGS, address, (offset as usize + 16 * index) as i32)
        };
        (quad * count..(quad + 1) * count).map(load).collect()
    }
}
