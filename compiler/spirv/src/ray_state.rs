//! Reads and writes a [`RayQuery`]. Ray pipelines keep their rays in the same form, so both ways of tracing share this.

use super::ensure;
use super::instruction::single;
use super::module::Words;
use super::translator::Translator;
use scoria_abi::rays::{Hit, Instance, Primitive, Progress, RayQuery};
use scoria_ir::{Bounds, Builder, Memory, Pointer, Result, Type, Value, Values};
use std::mem::offset_of;

/// Which of a query's two hits is meant, as its offset.
#[derive(Clone, Copy, PartialEq)]
pub struct WhichHit(usize);

impl WhichHit {
    pub const CANDIDATE: WhichHit = WhichHit(offset_of!(RayQuery, candidate));
    pub const COMMITTED: WhichHit = WhichHit(offset_of!(RayQuery, committed));
}

/// What a shader can ask about a ray and a hit.
#[derive(Clone, Copy)]
pub enum RayValue {
    Flags,
    CullMask,
    WorldOrigin,
    WorldDirection,
    TMin,
    T,
    Primitive,
    PrimitiveIndex,
    GeometryIndex,
    HitKind,
    IsFrontFace,
    IsOpaque,
    Barycentrics,
    VertexPositions,
    InstanceId,
    InstanceCustomIndex,
    InstanceRecordOffset,
    ObjectOrigin,
    ObjectDirection,
    ObjectToWorld,
    WorldToObject,
}

/// Each lane's query.
#[derive(Clone, Copy)]
pub struct RayState<'a> {
    b: &'a Builder,
    start: Pointer,
}

impl<'a> RayState<'a> {
    /// Idle lanes have queries too.
    pub fn new(b: &'a Builder, base: Value, offset: Value) -> Self {
        RayState { b, start: b.offset(b.trusted(base, Memory::Owned), offset) }
    }

    fn load(self, ty: Type, offset: usize) -> Value {
        self.b.load(ty, self.b.offset(self.start, offset))
    }

    fn floats(self, offset: usize, count: usize) -> Values {
        (0..count).map(|index| self.load(Type::F32, offset + 4 * index)).collect()
    }

    fn store(self, offset: usize, values: &[Value]) {
        (offset..).step_by(4).zip(values).for_each(|(at, &value)| self.b.store(self.b.offset(self.start, at), value));
    }

    /// Reads from the acceleration structure, at an address that a hit holds.
    fn follow(self, ty: Type, address: Value, offset: usize) -> Value {
        let b = self.b;
        b.load(ty, b.offset(Pointer { bounds: Bounds::Active, ..b.trusted(address, Memory::ReadOnly) }, offset))
    }

    pub fn attributes(self, WhichHit(hit): WhichHit) -> Pointer {
        self.b.offset(self.start, hit + offset_of!(Hit, attributes))
    }

    pub fn read(self, value: RayValue, which @ WhichHit(hit): WhichHit) -> Values {
        let b = self.b;
        let word = |offset| self.load(Type::I32, offset);
        let instance = || self.load(Type::I64, hit + offset_of!(Hit, instance));
        let of_instance = |offset| single(self.follow(Type::I32, instance(), offset));
        // SPIR-V's matrices list their columns.
        let matrix = |offset: usize| -> Values {
            let instance = instance();
            (0..12).map(|index| self.follow(Type::F32, instance, offset + 16 * (index % 3) + 4 * (index / 3))).collect()
        };
        let to_object = |world: RayValue, is_point: bool| -> Values {
            let columns = matrix(offset_of!(Instance, world_to_object));
            let vector = self.read(world, which);
            let row = |row: usize| {
                let start = if is_point { columns[9 + row] } else { b.float(0.0) };
                (0..3).fold(start, |sum, axis| b.fma(columns[3 * axis + row], vector[axis], sum))
            };
            (0..3).map(row).collect()
        };
        match value {
            RayValue::Flags => single(word(offset_of!(RayQuery, ray.flags))),
            RayValue::CullMask => single(word(offset_of!(RayQuery, ray.cull_mask))),
            RayValue::WorldOrigin => self.floats(offset_of!(RayQuery, ray.origin), 3),
            RayValue::WorldDirection => self.floats(offset_of!(RayQuery, ray.direction), 3),
            RayValue::TMin => self.floats(offset_of!(RayQuery, ray.t_min), 1),
            RayValue::T => self.floats(hit + offset_of!(Hit, t), 1),
            RayValue::Primitive => single(word(hit + offset_of!(Hit, primitive))),
            RayValue::PrimitiveIndex => single(word(hit + offset_of!(Hit, primitive_index))),
            RayValue::GeometryIndex => single(word(hit + offset_of!(Hit, geometry_index))),
            RayValue::HitKind => single(word(hit + offset_of!(Hit, kind))),
            RayValue::IsFrontFace => single(b.eq(word(hit + offset_of!(Hit, kind)), Hit::FRONT_FACE)),
            RayValue::IsOpaque => single(b.ne(word(hit + offset_of!(Hit, is_opaque)), 0)),
            RayValue::Barycentrics => self.floats(hit + offset_of!(Hit, attributes), 2),
            RayValue::VertexPositions => {
                let first = self.load(Type::I64, hit + offset_of!(Hit, coordinates));
                let stride = self.load(Type::I64, hit + offset_of!(Hit, coordinate_stride));
                let addresses = std::iter::successors(Some(first), |&address| Some(b.add(address, stride)));
                addresses.take(9).map(|address| self.follow(Type::F32, address, 0)).collect()
            }
            RayValue::InstanceId => of_instance(offset_of!(Instance, id)),
            RayValue::InstanceCustomIndex => of_instance(offset_of!(Instance, custom_index)),
            RayValue::InstanceRecordOffset => of_instance(offset_of!(Instance, record_offset)),
            RayValue::ObjectOrigin => to_object(RayValue::WorldOrigin, true),
            RayValue::ObjectDirection => to_object(RayValue::WorldDirection, false),
            RayValue::ObjectToWorld => matrix(offset_of!(Instance, object_to_world)),
            RayValue::WorldToObject => matrix(offset_of!(Instance, world_to_object)),
        }
    }

    /// Makes fresh memory a query that has found nothing. `zeros` is the address of an instance's worth of them.
    pub fn reset(self, zeros: Value) {
        for which @ WhichHit(hit) in [WhichHit::COMMITTED, WhichHit::CANDIDATE] {
            self.store(hit + offset_of!(Hit, instance), &[zeros]);
            self.store(hit + offset_of!(Hit, coordinates), &[zeros]);
            self.store(hit + offset_of!(Hit, coordinate_stride), &[self.b.zero(Type::I64)]);
            self.forget(which);
        }
        self.set_progress(Progress::FINISHED);
    }

    pub fn forget(self, WhichHit(hit): WhichHit) {
        self.store(hit + offset_of!(Hit, primitive), &[self.b.int(Primitive::NONE.0)]);
    }

    pub fn set_t(self, WhichHit(hit): WhichHit, t: Value) {
        self.store(hit + offset_of!(Hit, t), &[t]);
    }

    pub fn set_progress(self, progress: Progress) {
        self.store(offset_of!(RayQuery, ray.progress), &[self.b.int(progress.0)]);
    }
}

impl Translator<'_> {
    /// `scene` starts with the structure, the flags and the mask, and `line` with the origin, the least `t`, the
    /// direction and the greatest `t`.
    pub fn start_ray(&self, state: RayState, scene: Words, line: Words) -> Result<()> {
        let b = self.b;
        let structure = self.integers(scene.at(0)?)?.values[0];
        ensure!(b.type_of(structure) == Type::I64, "an operand is no acceleration structure");
        let [flags, mask] = [self.index(scene.at(1)?)?, self.index(scene.at(2)?)?];
        let mut words = vec![b.low_half(structure), b.high_half(structure), flags, b.and(mask, 0xff)];
        words.extend(self.singles(line.at(0)?)?.first::<3>()?);
        words.extend(self.singles(line.at(1)?)?.first::<1>()?);
        words.extend(self.singles(line.at(2)?)?.first::<3>()?);
        state.store(offset_of!(RayQuery, ray), &words);
        state.set_progress(Progress::NOT_STARTED);
        state.forget(WhichHit::COMMITTED);
        state.set_t(WhichHit::COMMITTED, self.singles(line.at(3)?)?.first::<1>()?[0]);
        Ok(())
    }
}
