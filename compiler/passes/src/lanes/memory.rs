//! Chooses how each access is done, and writes out its bounds check.

use super::*;
use scoria_abi::Host;

/// Records further apart than this are gathered like any others.
const LONGEST_STRIDE: u32 = 128;

/// The lanes' addresses, when one range check covers them.
#[derive(Clone, Copy)]
struct LaneAddresses {
    first: Value,
    stride: i32,
    by_quad: bool,
}

pub fn load_element(b: &Builder, ty: Type, bytes: u32, from: Pointer) -> Value {
    if bytes < 4 { b.load_narrow(bytes, from) } else { b.load(ty, from) }
}

/// The number of offsets at which `span` bytes fit in `limit`.
fn room(b: &Builder, limit: Value, span: u32) -> Value {
    b.sub(b.umax(limit, span - 1), span - 1)
}

fn zeros(b: &Builder) -> Value {
    field!(b, b.argument(Argument::Host), Host.zeros)
}

/// An offset as an `I64`.
fn extended(b: &Builder, access: Access, offset: Value) -> Value {
    b.convert(
        if access.bounds == Bounds::Checked { Convert::ZeroExtend } else { Convert::SignExtend },
        Type::I64,
        offset,
    )
}

fn is_in_scratch(b: &Builder, address: Value) -> bool {
    match b.op_of(address) {
        Op::Binary(Binary::Add) => is_in_scratch(b, b.arg_of(address, 0)),
        op => op == Op::Argument(Argument::Scratch),
    }
}

/// Packs narrow elements that fill whole words.
fn in_words(b: &Builder, access: Access, elements: Values) -> (Access, Values) {
    let bits = 8 * u32::from(access.bytes);
    if bits >= 32 || !access.span().is_multiple_of(4) {
        return (access, elements);
    }
    let place = |(index, &element): (u32, &Value)| b.shl(b.and(element, u32::MAX >> (32 - bits)), index * bits);
    let word = |elements: &[Value]| (0..).zip(elements).map(place).fold(b.int(0), |word, field| b.or(word, field));
    let words: Values = elements.chunks(32 / bits as usize).map(word).collect();
    (Access { bytes: 4, count: words.len() as u8, ..access }, words)
}

impl LaneLayout<'_> {
    fn row(&mut self, def: &Def, access: Access) -> Option<LaneAddresses> {
        let base = self.shapes[def.args[0]];
        let offset = self.shapes[def.args[1]];
        let limit = self.shapes[def.args[2]];
        let LaneShape::Linear { stride, by_quad, .. } = offset else { return None };
        let fits = match access.bounds {
            Bounds::Trusted => base.is_scalar(),
            _ => {
                base.is_uniform()
                    && limit.is_uniform()
                    && !by_quad
                    && stride.cast_unsigned() <= LONGEST_STRIDE.min(MAX_ROW_BYTES / self.b.lanes())
            }
        };
        fits.then(|| LaneAddresses { first: self.copier.value(def.args[1]), stride, by_quad })
    }

    /// The lanes' offsets, moved into the slack if they are wild, when that may replace the check.
    fn clamped(&mut self, def: &Def, access: Access) -> Option<LaneAddresses> {
        let limit = self.source.constant(def.args[2]).filter(|_| self.shapes[def.args[0]].is_uniform());
        let limit = limit.filter(|_| (access.memory, access.bounds) == (Memory::Owned, Bounds::Checked))?;
        let b = self.b;
        let row = self.row(def, access).unwrap_or_else(|| self.each_lane(def));
        // Accesses near one another share the clamp. A row's first lane may lie before the memory, if it is idle.
        let (variable, constant) = b.split_constant(row.first);
        let near = constant.rem_euclid(CLAMP_BLOCK.cast_signed());
        let before = (CLAMP_BLOCK + MAX_ROW_BYTES).cast_signed();
        let clamped = b.umin(b.add(variable, constant.wrapping_sub(near).wrapping_add(before)), limit + before as u64);
        Some(LaneAddresses { first: b.add(clamped, near - before), ..row })
    }

    fn each_lane(&mut self, def: &Def) -> LaneAddresses {
        LaneAddresses { first: self.wide(def.args[1]), stride: 0, by_quad: false }
    }

    /// Narrow elements are loaded as whole words where they fill them.
    fn load_unchecked(&mut self, value: Value, access: Access, base: Value, row: LaneAddresses) -> Value {
        let b = self.b;
        let def = &self.source.values[value];
        let bytes = u32::from(access.bytes);
        if bytes >= 4 || !access.span().is_multiple_of(4) {
            return self.unchecked(def.op, def.ty, access, base, row, &[]);
        }
        let words = Access { bytes: 4, count: (access.span() / 4) as u8, ..access };
        let loaded =
            self.unchecked(def.op, if words.count == 1 { Type::I32 } else { Type::Void }, words, base, row, &[]);
        let element = |at: u32| {
            let word = if words.count == 1 { loaded } else { b.part(loaded, at as usize / 4, Type::I32) };
            b.and(b.ushr(word, at % 4 * 8), u32::MAX >> (32 - 8 * bytes))
        };
        let elements: Values = (0..access.span()).step_by(bytes as usize).map(element).collect();
        self.copier.bind_parts(value, &elements)
    }

    /// Whether the whole row may be touched.
    fn row_is_safe(&mut self, def: &Def, access: Access, row: LaneAddresses) -> Value {
        let b = self.b;
        match access.bounds {
            Bounds::Checked => {
                let span = row.stride.cast_unsigned() * (b.lanes() - 1) + access.span();
                b.ult(row.first, room(b, self.copier.value(def.args[2]), span))
            }
            Bounds::Active if row.stride != 0 => b.all(self.active()),
            _ => b.bool(true),
        }
    }

    /// An access without a check. `row` has the offset of the first lane, or of each.
    fn unchecked(&self, op: Op, ty: Type, access: Access, base: Value, row: LaneAddresses, rest: &[Value]) -> Value {
        let b = self.b;
        // An offset that has passed a check is a whole unsigned number, whose terms alone may have wrapped.
        let was_checked = access.bounds == Bounds::Checked && access.memory != Memory::Owned;
        let (offset, displacement) = if was_checked && b.as_constant(row.first).is_none() {
            (row.first, 0)
        } else {
            b.split_constant(row.first)
        };
        let unsigned = was_checked || b.max_of(offset) <= i32::MAX as u64;
        let LaneAddresses { stride: lane_stride, by_quad, .. } = row;
        // The check that made this safe must stay in front of it.
        let stays = access.memory == Memory::Constant && access.bounds != Bounds::Trusted;
        let memory = if stays { Memory::ReadOnly } else { access.memory };
        let access = Access { memory, bounds: Bounds::Trusted, displacement, lane_stride, by_quad, unsigned, ..access };
        b.emit(op.with_access(access), ty, &[&[base, offset, b.int(0)], rest].concat())
    }

    pub(super) fn load(&mut self, value: Value, access: Access) -> Value {
        let b = self.b;
        let def = &self.source.values[value];
        if !self.shapes[def.args[0]].is_uniform() && access.bounds != Bounds::Trusted
            || !self.shapes[def.args[2]].is_uniform()
        {
            return self.load_from_many_bases(value, access);
        }
        let base = self.whole(def.args[0]);
        let limit = self.copier.value(def.args[2]);
        if let Some(row) = self.clamped(def, access) {
            return self.load_unchecked(value, access, base, row);
        }
        let Some(row) = self.row(def, access) else { return self.gather_load(value, access, base, limit) };
        let safe = self.row_is_safe(def, access, row);
        if b.as_constant(safe) == Some(1) && (access.count == 1 || !self.shapes[value].is_scalar()) {
            return self.load_unchecked(value, access, base, row);
        }
        let direct = b.add(base, extended(b, access, row.first));
        let address = match (row.stride, access.count) {
            (0, 1) => b.select(safe, direct, zeros(b)),
            _ => b.choose(safe, || [direct], || [self.stage(def, access, row.stride.cast_unsigned())])[0],
        };
        let memory = if access.memory == Memory::Constant { Memory::ReadOnly } else { access.memory };
        if row.stride == 0 && access.count > 1 {
            let record = b.trusted(address, memory);
            if memory == Memory::ReadOnly {
                self.records.insert(value, (record, access.bytes.into()));
                return b.zero(Type::Void);
            }
        }
        self.load_unchecked(value, access, address, LaneAddresses { first: b.int(0), ..row })
    }

    /// The slow path: has the host copy what may be read, and gives the address of the copy.
    fn stage(&mut self, def: &Def, access: Access, stride: u32) -> Value {
        let b = self.b;
        b.rarely();
        let records = size_of::<u32>() as u32 * b.lanes();
        let bytes = u64::from(records + stride * (b.lanes() - 1) + access.span()).next_multiple_of(8);
        // A uniform record is read where its elements are needed, which may be after other groups have had their turn.
        let staging = match self.team.filter(|_| stride == 0) {
            Some((groups, group)) => b.add(b.scratch(bytes * u64::from(groups)), b.mul(b.zero_extend(group), bytes)),
            None => b.scratch(bytes),
        };
        let (offsets, lanes) = match stride {
            0 => (self.copier.value(def.args[1]), b.constant(Type::I64, 1)),
            _ => (self.wide(def.args[1]), b.ballot(self.lanes_that_load(access))),
        };
        let words = Access { memory: Memory::Staging, bounds: Bounds::Trusted, bytes: 4, count: 1, ..access };
        let row = LaneAddresses { first: b.int(0), stride: if stride == 0 { 0 } else { 4 }, by_quad: false };
        self.unchecked(Op::Store(words), Type::Void, words, staging, row, &[offsets]);
        let bytes = access.bytes;
        let count = access.count;
        let checked = access.bounds == Bounds::Checked;
        let args = [self.copier.value(def.args[0]), self.copier.value(def.args[2]), lanes, staging];
        b.emit(Op::Host(Service::Gather { bytes, count, stride: stride as u8, checked }), Type::Void, &args);
        b.add(staging, records)
    }

    /// A checked load is done for idle lanes too, since derivatives and shuffles may look at them.
    fn lanes_that_load(&self, access: Access) -> Value {
        if access.bounds == Bounds::Active { self.active() } else { self.b.bool(true) }
    }

    fn gather_load(&mut self, value: Value, access: Access, base: Value, limit: Value) -> Value {
        let b = self.b;
        let def = &self.source.values[value];
        let row = self.each_lane(def);
        let offsets = row.first;
        let load =
            |layout: &mut Self, base, first| layout.load_unchecked(value, access, base, LaneAddresses { first, ..row });
        if access.bounds == Bounds::Trusted {
            return load(self, base, offsets);
        }
        if access.bounds == Bounds::Active {
            let some_active = b.shuffle(offsets, b.first_lane(self.active()));
            let offsets = b.select(self.active(), offsets, some_active);
            return load(self, base, offsets);
        }
        let room = room(b, limit, access.span());
        let is_empty = b.eq(room, 0);
        let clamped = b.umin(offsets, self.b.widen(b.sub(b.umax(room, 1), 1)));
        let direct = [b.select(is_empty, zeros(b), base), clamped];
        let inside = b.eq(clamped, offsets);
        if access.count == 1 {
            return b.select(inside, load(self, direct[0], direct[1]), b.zero(def.ty));
        }
        // A record may be partly inside.
        let outside = b.or(is_empty, b.not(b.all(b.or(inside, b.not(self.active())))));
        let staged = || [self.stage(def, access, access.span()), b.mul(b.lane_index(), access.span())];
        let source = b.choose(outside, staged, || direct);
        load(self, source[0], source[1])
    }

    fn load_from_many_bases(&mut self, value: Value, access: Access) -> Value {
        let b = self.b;
        let def = &self.source.values[value];
        let [base, offset, limit] = [0, 1, 2].map(|index| self.wide(def.args[index]));
        let ty = if access.bytes == 8 { Type::I64 } else { Type::I32 };
        let elements: Values = (0..u32::from(access.count))
            .map(|index| {
                let offset = b.add(offset, index * u32::from(access.bytes));
                let safe = match access.bounds {
                    Bounds::Checked => b.and(self.active(), b.ult(offset, room(b, limit, access.bytes.into()))),
                    _ => self.active(),
                };
                let address = b.select(safe, b.add(base, extended(b, access, offset)), zeros(b));
                let row = LaneAddresses { first: b.int(0), stride: 0, by_quad: false };
                self.unchecked(def.op, ty, Access { count: 1, ..access }, address, row, &[])
            })
            .collect();
        if access.count == 1 { b.bitcast(def.ty, elements[0]) } else { self.copier.bind_parts(value, &elements) }
    }

    pub(super) fn store(&mut self, def: &Def, access: Access) -> Value {
        let b = self.b;
        let active = self.active();
        let is_uniform = def.args.iter().all(|&arg| self.shapes[arg].is_uniform());
        let (row, safe) = match (self.clamped(def, access), self.row(def, access)) {
            (Some(row), _) => (row, b.bool(true)),
            (_, Some(row)) if row.stride != 0 || is_uniform => (row, self.row_is_safe(def, access, row)),
            _ => {
                let row = self.each_lane(def);
                (row, self.all_inside(def, access, row.first))
            }
        };
        let base = self.whole(def.args[0]);
        let values: Values =
            def.args[3..].iter().map(|&arg| if is_uniform { self.whole(arg) } else { self.wide(arg) }).collect();
        let (whole, mut values) = in_words(b, access, values);
        let blends = access.memory == Memory::Owned && whole.bytes >= 4 && row.stride == whole.bytes.into();
        let ignores_mask = is_uniform || blends || access.memory == Memory::Staging;
        let all_active = if ignores_mask { b.bool(true) } else { b.all(active) };
        values.extend(blends.then_some(active));
        let fast = b.and(safe, all_active);
        if row.stride == 0 && b.as_constant(fast).is_none() && self.diverted(def, access).is_some() {
            return b.zero(Type::Void);
        }
        b.begin_if(fast, &[]);
        self.unchecked(def.op, Type::Void, Access { masked: blends, ..whole }, base, row, &values);
        if b.as_constant(fast) != Some(1) {
            b.begin_else();
            let is_a_vector = (whole.span(), whole.bytes, row.stride, row.by_quad) == (4, 4, 4, false);
            let may_be_partial = b.as_constant(all_active).is_none();
            if self.target.masked_stores && access.memory == Memory::Shared && is_a_vector && may_be_partial {
                b.begin_if(if access.bounds == Bounds::Checked { safe } else { b.bool(true) }, &[]);
                self.unchecked(def.op, Type::Void, Access { masked: true, ..whole }, base, row, &[values[0], active]);
                b.begin_else();
                self.lane_by_lane(def, access);
                b.end();
            } else if !is_uniform {
                // A single element of a uniform store is either inside or not.
                self.lane_by_lane(def, access);
            }
        }
        b.end();
        b.zero(Type::Void)
    }

    /// Whether a scatter with every lane active needs no further check.
    fn all_inside(&mut self, def: &Def, access: Access, offsets: Value) -> Value {
        let b = self.b;
        match access.bounds {
            Bounds::Checked if self.shapes[def.args[2]].is_uniform() => {
                b.all(b.ult(offsets, b.widen(room(b, self.copier.value(def.args[2]), access.span()))))
            }
            bounds => b.bool(bounds != Bounds::Checked),
        }
    }

    /// A store or an atomic in the worker's scratch memory, which idle lanes do too, at a place that nothing reads.
    fn diverted(&mut self, def: &Def, access: Access) -> Option<Value> {
        let b = self.b;
        let base = self.copier.value(def.args[0]);
        if !self.shapes[def.args[0]].is_uniform() || !is_in_scratch(b, base) {
            return None;
        }
        let row = match access.bounds {
            Bounds::Checked => self.clamped(def, access)?,
            _ => self.each_lane(def),
        };
        let offsets = if row.stride == 0 { row.first } else { self.spread_out(row.first, row.stride, row.by_quad) };
        let spare = b.convert(Convert::Truncate, Type::I32, b.sub(b.scratch(access.span().into()), base));
        let first = b.select(self.active(), self.b.widen(offsets), self.b.widen(spare));
        let is_atomic = matches!(def.op, Op::Atomic(..));
        let values: Values =
            def.args[3..].iter().map(|&arg| if is_atomic { self.whole(arg) } else { self.wide(arg) }).collect();
        let (access, values) = if is_atomic { (access, values) } else { in_words(b, access, values) };
        Some(self.unchecked(def.op, def.ty, access, base, LaneAddresses { first, stride: 0, by_quad: false }, &values))
    }

    /// A store or an atomic that the back end may have to do in a loop over the active lanes, with its own checks.
    pub(super) fn lane_by_lane(&mut self, def: &Def, access: Access) -> Value {
        if let Some(result) = self.diverted(def, access) {
            return result;
        }
        let mut args: Values = def.args.iter().map(|&arg| self.whole(arg)).collect();
        args.push(self.active());
        self.b.emit(def.op.with_access(Access { masked: true, ..access }), def.ty, &args)
    }
}
