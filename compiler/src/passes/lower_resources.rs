//! Replaces settings, descriptors and image operations with loads, inline code, or calls to the host.

use crate::abi::{BoundSet, Resources};
use crate::descriptor::{ImageKey, SamplerKey};
use crate::host;
use crate::image_op::{ImageArgs, ImageOp};
use crate::ir::*;
use crate::routine::ImageFrame;
use crate::sample;
use rustc_hash::FxHashMap;
use std::mem::offset_of;

/// A descriptor at a constant place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub set: u8,
    pub offset: u32,
}

impl Place {
    /// Where the address that `value` holds points, if that is constant.
    pub fn of(function: &Function, value: Value) -> Option<Place> {
        let def = &function.values[value];
        let (place, constant) = match def.op {
            Op::Descriptor(set) => (Place { set, offset: 0 }, def.args[0]),
            Op::Binary(Binary::Add) => (Place::of(function, def.args[0])?, def.args[1]),
            _ => return None,
        };
        Some(Place { offset: place.offset.checked_add(function.constant(constant)?.try_into().ok()?)?, ..place })
    }
}

/// What a variant is specialised on. The default gives general code.
#[derive(Default)]
pub struct Known {
    pub settings: FxHashMap<u16, u32>,
    pub images: FxHashMap<Place, ImageKey>,
    pub samplers: FxHashMap<Place, SamplerKey>,
}

pub fn run(function: &Function, known: &Known) -> Function {
    function.rewrite(&mut Lower { known, frame: None })
}

struct Lower<'a> {
    known: &'a Known,
    /// The offset in scratch memory of the frame that all calls share.
    frame: Option<u64>,
}

impl Rewrite for Lower<'_> {
    fn inst(&mut self, copier: &mut Copier, value: Value) -> Option<Value> {
        let (b, def) = (copier.b, &copier.source.values[value]);
        Some(match def.op {
            Op::Setting(index) => match self.known.settings.get(&index) {
                Some(&word) => b.int(word),
                None => b.field(Type::I32, b.argument(Argument::Settings), 4 * u32::from(index)),
            },
            Op::Descriptor(set) => descriptor(b, set, copier.value(def.args[0])),
            Op::Clock => {
                let frame = self.frame(b);
                b.emit(Op::Call(Service::Clock), Type::Void, &[frame]);
                b.load(Type::I64, b.trusted(frame, Memory::Staging))
            }
            Op::Image(op) => {
                let args = copier.values(&def.args);
                let results = match self.keys(copier.source, op, &def.args) {
                    Some((image, sampler)) => sample::build(b, op, &ImageArgs::from_values(&args), image, sampler),
                    None => call_routine(b, op, &args, self.frame(b)),
                };
                copier.bind_parts(value, &results)
            }
            _ => return None,
        })
    }
}

impl Lower<'_> {
    fn frame(&mut self, b: &Builder) -> Value {
        let offset = *self.frame.get_or_insert_with(|| b.reserve_scratch(size_of::<ImageFrame>() as u64));
        b.add(b.argument(Argument::Scratch), offset)
    }

    fn keys(&self, function: &Function, op: ImageOp, args: &[Value]) -> Option<(ImageKey, SamplerKey)> {
        let image = *self.known.images.get(&Place::of(function, args[0])?)?;
        if !op.uses_sampler() {
            return Some((image, bytemuck::Zeroable::zeroed()));
        }
        Some((image, *self.known.samplers.get(&Place::of(function, args[1])?)?))
    }
}

fn descriptor(b: &Builder, set: u8, offset: Value) -> Value {
    let bound = offset_of!(Resources, sets) + usize::from(set) * size_of::<BoundSet>();
    let field = |ty, field: usize| b.field(ty, b.argument(Argument::Resources), bound + field);
    let (address, bytes) =
        (field(Type::I64, offset_of!(BoundSet, address)), field(Type::I32, offset_of!(BoundSet, bytes)));
    b.select(b.ult(offset, bytes), b.add(address, b.zero_extend(offset)), host::zeros(b))
}

/// Passes the operands to the host, which runs code for whatever each lane's descriptors hold.
fn call_routine(b: &Builder, op: ImageOp, args: &[Value], frame: Value) -> [Value; 4] {
    let mut present = 0;
    for (index, &arg) in args.iter().enumerate() {
        if index < ImageFrame::ADDRESSES || b.as_constant(arg) != Some(0) {
            b.store(ImageFrame::operand(b, frame, index), arg);
            present |= 1 << index;
        }
    }
    b.emit(Op::Call(Service::Image { op, present }), Type::Void, &[frame, b.ballot(b.bool(true))]);
    std::array::from_fn(|index| b.load(Type::I32, ImageFrame::result(b, frame, index, Memory::Staging)))
}
