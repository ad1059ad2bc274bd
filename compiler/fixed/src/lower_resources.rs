//! Replaces settings, descriptors and image operations with loads, inline code, or calls to the host.

use crate::known::Known;
use crate::sample::{self, Specialisation};
use crate::stage::fragment::Hints;
use crate::stage::routine;
use cranelift_entity::EntitySet;
use scoria_abi::descriptor::{ImageDescriptor, ImageKind, SamplerDescriptor};
use scoria_abi::{BoundSet, Host, ImageFrame, Resources};
use scoria_ir::image_op::{Action, ImageArgs, ImageOp};
use scoria_ir::*;
use std::mem::offset_of;

pub fn run(function: &Function, known: &Known, window: Option<Window>) -> Function {
    let window = window.filter(|_| function.walks_down_pixels && Hints::may_be_upright(&known.settings));
    function.rewrite(&mut LowerResources { known, window, from_texels: EntitySet::new(), frame: None })
}

struct LowerResources<'a> {
    known: &'a Known,
    window: Option<Window>,
    /// Values that are computed from texels. As coordinates they scatter, so a test for windows would be mispredicted.
    from_texels: EntitySet<Value>,
    /// The offset in scratch memory of the frame that all calls share.
    frame: Option<u64>,
}

/// An image operation in the new function.
#[derive(Clone, Copy)]
struct ImageOperation<'a> {
    b: &'a Builder,
    op: ImageOp,
    site: Site,
    args: ImageArgs,
    window: Option<Window>,
}

impl Rewrite for LowerResources<'_> {
    fn inst(&mut self, copier: &mut Copier, value: Value) -> Option<Value> {
        let b = copier.b;
        let def = &copier.source.values[value];
        let is_from_texels = def.args.iter().any(|&arg| self.from_texels.contains(arg));
        if is_from_texels || matches!(def.op, Op::Image(op, _) if op.action != Action::Size) {
            self.from_texels.insert(value);
        }
        Some(match def.op {
            Op::Setting(index) => match self.known.settings.get(&index) {
                Some(&word) => b.int(word),
                None => b.field(Type::I32, b.argument(Argument::Settings), 4 * u32::from(index)),
            },
            Op::Descriptor(set) => descriptor(b, set, copier.value(def.args[0])),
            Op::Clock => {
                let frame = self.frame(b);
                b.emit(Op::Host(Service::Clock), Type::Void, &[frame]);
                b.load(Type::I64, b.trusted(frame, Memory::Staging))
            }
            Op::Image(op, site) => {
                let args = ImageArgs::from_values(&copier.values(&def.args));
                let operation = ImageOperation { b, op, site, args, window: self.window.filter(|_| !is_from_texels) };
                let results = match (self.known.kind(copier.source, op, &def.args), self.known.likely.get(&site.number))
                {
                    (Some(kind), _) => operation.inline(kind),
                    (None, None) => operation.call_routine(self.frame(b)),
                    (None, Some(kinds)) => {
                        let [image, sampler] = [0, 1].map(|index| FirstDescriptor::of(copier, def.args[index]));
                        operation.inline_likely([image, sampler], kinds, self.frame(b))
                    }
                };
                copier.bind_parts(value, &results)
            }
            _ => return None,
        })
    }
}

impl LowerResources<'_> {
    fn frame(&mut self, b: &Builder) -> Value {
        let offset = *self.frame.get_or_insert_with(|| b.reserve_scratch(size_of::<ImageFrame>() as u64));
        b.add(b.argument(Argument::Scratch), offset)
    }
}

fn descriptor(b: &Builder, set: u8, offset: Value) -> Value {
    let bound =
        b.add(b.argument(Argument::Resources), offset_of!(Resources, sets) + usize::from(set) * size_of::<BoundSet>());
    let address = b.add(field!(b, bound, BoundSet.address), b.zero_extend(offset));
    b.select(
        b.ult(offset, field!(b, bound, BoundSet.bytes)),
        address,
        field!(b, b.argument(Argument::Host), Host.zeros),
    )
}

/// The descriptor of the first active lane.
#[derive(Clone, Copy)]
struct FirstDescriptor {
    address: Value,
    /// Whether each lane has the same.
    is_own: Value,
}

impl FirstDescriptor {
    fn of(copier: &mut Copier, address: Value) -> FirstDescriptor {
        let b = copier.b;
        let def = &copier.source.values[address];
        // Offsets are half as wide as addresses, so comparing them is cheaper.
        let own = copier.value(if let Op::Descriptor(_) = def.op { def.args[0] } else { address });
        let first = b.first_active(own);
        let address = if let Op::Descriptor(set) = def.op { descriptor(b, set, first) } else { first };
        FirstDescriptor { address, is_own: b.eq(own, first) }
    }
}

impl ImageOperation<'_> {
    fn inline(self, kind: ImageKind) -> Values {
        let specialisation =
            Specialisation { kind, per_lane: false, follows_write: self.site.follows_write, window: self.window };
        sample::build(self.b, self.op, &self.args, specialisation)[..].into()
    }

    /// Inline code for when all lanes share descriptors of one of these kinds, and a call for all else.
    fn inline_likely(self, [image, sampler]: [FirstDescriptor; 2], kinds: &[ImageKind], frame: Value) -> Values {
        let b = self.b;
        let Some((&kind, others)) = kinds.split_first() else {
            b.rarely();
            return self.call_routine(frame);
        };
        let has_key = |address, offset: usize, key: u64| b.eq(b.field(Type::I64, address, offset), key);
        let mut fits = has_key(image.address, offset_of!(ImageDescriptor, key), bytemuck::cast(kind.image));
        if self.op.uses_sampler() {
            fits =
                b.and(fits, has_key(sampler.address, offset_of!(SamplerDescriptor, key), bytemuck::cast(kind.sampler)));
        }
        let shared =
            ImageOperation { args: ImageArgs { image: image.address, sampler: sampler.address, ..self.args }, ..self };
        let applies = b.and(fits, b.all(b.and(image.is_own, sampler.is_own)));
        b.choose(applies, || shared.inline(kind), || self.inline_likely([image, sampler], others, frame))
    }

    /// Passes the operands to the host, which runs code for whatever each lane's descriptors hold.
    fn call_routine(self, frame: Value) -> Values {
        let b = self.b;
        let mut present = 0;
        for (index, arg) in self.args.to_values().into_iter().enumerate() {
            if index < ImageArgs::ADDRESSES || b.as_constant(arg) != Some(0) {
                b.store(routine::operand(b, frame, index), arg);
                present |= 1 << index;
            }
        }
        let service = Service::Image { op: self.op, site: self.site.number, present };
        b.emit(Op::Host(service), Type::Void, &[frame, b.ballot(b.bool(true))]);
        (0..4).map(|index| b.load(Type::I32, routine::result(b, frame, index, Memory::Staging))).collect()
    }
}
