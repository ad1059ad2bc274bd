//! Images and samplers.

use super::float::Derivative;
use super::handle::Handle;
use super::instruction::{Computed, Operation, single};
use super::layout::Layout;
use super::module::{Id, Words};
use super::place::{Place, Root};
use super::translator::{Form, Item, Translator};
use super::types::{ImageType, Scalar, Ty, TypeKind};
use super::{ensure, invalid};
use rspirv::spirv::{ImageOperands, Op};
use scoria_abi::Part;
use scoria_ir::Result;
use scoria_ir::image_op::{Action, Dim, ImageArgs, ImageOp, Lod};
use scoria_ir::shader::Stage;
use scoria_ir::{Builder, System, Type, Value, Values};
use std::rc::Rc;

/// The texel of a gather that lies at its own offset.
const GATHER_ORIGIN: usize = 3;

/// Each instruction that also tests residency, with the one that does not.
const SPARSE_FORMS: [(Op, Op); 8] = [
    (Op::ImageSparseSampleImplicitLod, Op::ImageSampleImplicitLod),
    (Op::ImageSparseSampleExplicitLod, Op::ImageSampleExplicitLod),
    (Op::ImageSparseSampleDrefImplicitLod, Op::ImageSampleDrefImplicitLod),
    (Op::ImageSparseSampleDrefExplicitLod, Op::ImageSampleDrefExplicitLod),
    (Op::ImageSparseGather, Op::ImageGather),
    (Op::ImageSparseDrefGather, Op::ImageDrefGather),
    (Op::ImageSparseFetch, Op::ImageFetch),
    (Op::ImageSparseRead, Op::ImageRead),
];

/// An image operation whose operands are being collected.
#[derive(Clone)]
pub struct ImageAccess {
    ty: ImageType,
    handle: Handle,
    pub args: ImageArgs,
    given: ImageOperands,
    /// The four offsets of a gather that has one for each texel.
    gather_offsets: Values,
    tests_residency: bool,
}

impl ImageAccess {
    /// The number of coordinates before the layer. Without a sampler, a cube's face counts as its layer.
    fn axes(&self) -> usize {
        match self.ty.dim {
            Dim::Buffer | Dim::D1 => 1,
            Dim::D2 => 2,
            Dim::D3 | Dim::Cube => 3,
        }
    }

    fn op(&self, action: Action) -> ImageOp {
        let ImageType { dim, arrayed, multisampled, .. } = self.ty;
        ImageOp { action, dim, arrayed, multisampled, tests_residency: self.tests_residency }
    }

    /// A gather with an offset for each texel is four gathers.
    fn read(&self, b: &Builder, action: Action) -> [Value; 4] {
        if self.gather_offsets.is_empty() || !matches!(action, Action::Gather { .. }) {
            return b.image(self.op(action), &self.args);
        }
        std::array::from_fn(|texel| {
            let offset = [self.gather_offsets[2 * texel], self.gather_offsets[2 * texel + 1], b.int(0)];
            b.image(self.op(action), &ImageArgs { offset, ..self.args })[GATHER_ORIGIN]
        })
    }
}

fn fill(operands: &mut [Value], values: impl IntoIterator<Item = Value>) {
    operands.iter_mut().zip(values).for_each(|(operand, value)| *operand = value);
}

impl Translator<'_> {
    fn handle(&self, id: Id) -> Result<(Handle, Handle)> {
        match self.item(id)?.form {
            Form::Handle { image, sampler } => Ok((image, sampler)),
            _ => Err(invalid!("%{id} is no image or sampler")),
        }
    }

    /// The result's type says what kind of image it is, whatever the variable's type was.
    pub fn handle_op(&mut self, Operation { op, ty, args, .. }: &Operation) -> Result<Option<Item>> {
        let (image, sampler) = match op {
            Op::SampledImage => (self.handle(args.at(0)?)?.0, self.handle(args.at(1)?)?.1),
            Op::Image => self.handle(args.at(0)?)?,
            _ => return Ok(None),
        };
        Ok(Some(Item { ty: ty.clone(), form: Form::Handle { image, sampler } }))
    }

    fn begin_access(&self, ty: &Ty, handle: Handle) -> Result<ImageAccess> {
        let TypeKind::Image(ty) = ty.kind else { return Err(invalid!("%{} is no image type", ty.id)) };
        let args = ImageArgs::new(self.b, self.handle_address(handle, Part::Image)?);
        Ok(ImageAccess {
            ty,
            handle,
            args,
            given: ImageOperands::NONE,
            gather_offsets: Values::new(),
            tests_residency: false,
        })
    }

    fn image(&self, id: Id) -> Result<ImageAccess> {
        self.begin_access(&self.item(id)?.ty, self.handle(id)?.0)
    }

    fn sampled_image(&self, id: Id) -> Result<ImageAccess> {
        let mut access = self.image(id)?;
        ensure!(access.ty.dim != Dim::Buffer && !access.ty.multisampled, "this kind of image cannot be sampled");
        access.args.sampler = self.handle_address(self.handle(id)?.1, Part::Sampler)?;
        Ok(access)
    }

    fn float_bits(&self, id: Id) -> Result<Values> {
        Ok(self.singles(id)?.map(|value| self.b.bits(value)))
    }

    /// Reads the optional operands, which follow their mask in the order of its bits.
    fn image_operands(&self, access: &mut ImageAccess, words: Words) -> Result<()> {
        access.given = ImageOperands::from_bits_retain(words.0.first().copied().unwrap_or(0));
        let mut indices = 1..;
        let mut next = || words.at(indices.next().unwrap_or_default());
        let args = &mut access.args;
        for operand in access.given.iter() {
            match operand {
                ImageOperands::BIAS | ImageOperands::LOD => {
                    let id = next()?;
                    args.lod = self.float_bits(id).map(|bits| bits[0]).or_else(|_| self.index(id))?;
                }
                ImageOperands::GRAD => {
                    fill(&mut args.ddx, self.float_bits(next()?)?);
                    fill(&mut args.ddy, self.float_bits(next()?)?);
                }
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    fill(&mut args.offset, self.indices(next()?)?.values)
                }
                ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS => match &self.item(next()?)?.form {
                    Form::Data(values)
                        if values.len() == 8 && values.iter().all(|&value| self.b.type_of(value) == Type::I32) =>
                    {
                        access.gather_offsets = values.clone();
                    }
                    _ => return Err(invalid!("a gather takes four offsets")),
                },
                ImageOperands::SAMPLE => args.sample = self.index(next()?)?,
                ImageOperands::MIN_LOD => args.min_lod = self.float_bits(next()?)?[0],
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => _ = next()?,
                _ => {}
            }
        }
        Ok(())
    }

    pub fn image_op(&mut self, Operation { op, ty, args, .. }: &Operation) -> Computed {
        use Op::*;
        let query = |access: ImageAccess, action| self.b.image(access.op(action), &access.args);
        let bits = match op {
            ImageSparseTexelsResident => return Ok(Some(single(self.b.eq(self.index(args.at(0)?)?, 0)))),
            ImageQuerySize => query(self.image(args.at(0)?)?, Action::Size),
            ImageQueryLevels => query(self.image(args.at(0)?)?, Action::Levels),
            ImageQuerySamples => query(self.image(args.at(0)?)?, Action::Samples),
            ImageQuerySizeLod => {
                let mut access = self.image(args.at(0)?)?;
                access.args.lod = self.index(args.at(1)?)?;
                query(access, Action::Size)
            }
            ImageQueryLod => {
                ensure!(self.has_derivatives(), "this shader has no implicit level of detail");
                let mut access = self.sampled_image(args.at(0)?)?;
                fill(&mut access.args.coords, self.float_bits(args.at(1)?)?);
                self.derive_gradients(&mut access);
                query(access, Action::QueryLod)
            }
            _ => return self.reading_op(*op, ty, *args),
        };
        if *op == ImageQueryLod {
            return self.texel_values(ty, bits).map(Some);
        }
        let scalar = ty.scalar()?;
        Ok(Some(bits.iter().take(ty.scalars as usize).map(|&count| self.wrapped(scalar, count)).collect()))
    }

    /// An instruction that reads texels. Its sparse form gives a residency code before them.
    fn reading_op(&mut self, op: Op, ty: &Ty, words: Words) -> Computed {
        use Op::*;
        let plain = SPARSE_FORMS.iter().find_map(|&(sparse, plain)| (sparse == op).then_some(plain));
        let (access, action) = match plain.unwrap_or(op) {
            ImageSampleImplicitLod | ImageSampleExplicitLod => self.sample(words, false, false)?,
            ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod => self.sample(words, true, false)?,
            ImageSampleProjImplicitLod | ImageSampleProjExplicitLod => self.sample(words, false, true)?,
            ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod => self.sample(words, true, true)?,
            op @ (ImageGather | ImageDrefGather) => self.gather(words, op == ImageDrefGather)?,
            op @ (ImageFetch | ImageRead) => {
                let access = self.texel(self.image(words.at(0)?)?, words.at(1)?, words.skip(2))?;
                let is_fetch = op == ImageFetch || access.ty.is_attachment;
                (access, if is_fetch { Action::Fetch } else { Action::Read })
            }
            _ => return Ok(None),
        };
        let bits = match action {
            Action::Fetch | Action::Read => self.access_texel(&access, action),
            _ => access.read(self.b, action),
        };
        if plain.is_none() {
            return self.texel_values(ty, bits).map(Some);
        }
        let [_, texel] = ty.members() else {
            return Err(invalid!("%{} is no pair of a residency code and a texel", ty.id));
        };
        let codes = ImageAccess { tests_residency: true, ..access }.read(self.b, action);
        let mut values = single(codes.into_iter().fold(self.b.int(0), |all, code| self.b.or(all, code)));
        values.extend(self.texel_values(&texel.ty, bits)?);
        Ok(Some(values))
    }

    fn texel_values(&self, ty: &Ty, bits: [Value; 4]) -> Result<Values> {
        let scalar = ty.scalar()?;
        let component = |index: usize| match (scalar.bits, index) {
            // A 64-bit format has only red, whose halves are its first two components.
            (64, 0) => self.widened_value(scalar, self.b.join_halves(bits[0], bits[1])),
            (64, 1 | 2) => Ok(self.b.zero(scalar.ir())),
            (64, _) => self.widened_value(scalar, self.b.zero_extend(bits[index])),
            _ => self.widened_value(scalar, bits[index]),
        };
        (0..bits.len()).take(ty.scalars as usize).map(component).collect()
    }

    fn derive_gradients(&self, access: &mut ImageAccess) {
        let b = self.b;
        let axes = access.axes();
        let coords = access.args.coords;
        for (gradient, derivative) in [&mut access.args.ddx, &mut access.args.ddy].into_iter().zip(Derivative::COARSE) {
            fill(
                &mut gradient[..axes],
                coords[..axes].iter().map(|&bits| b.bits(derivative.of(b, b.bitcast(Type::F32, bits)))),
            );
        }
    }

    fn sample(&self, words: Words, compare: bool, is_projective: bool) -> Result<(ImageAccess, Action)> {
        let b = self.b;
        let mut access = self.sampled_image(words.at(0)?)?;
        let coords = self.singles(words.at(1)?)?.values;
        let count = access.axes() + usize::from(access.ty.arrayed);
        ensure!(coords.len() >= count + usize::from(is_projective), "a coordinate is missing");
        let projected = |value| b.bits(if is_projective { b.fdiv(value, coords[count]) } else { value });
        fill(&mut access.args.coords, coords[..count].iter().copied().map(projected));
        if compare {
            access.args.reference = projected(self.singles(words.at(2)?)?.values[0]);
        }
        self.image_operands(&mut access, words.skip(2 + usize::from(compare)))?;
        let lod = if access.given.contains(ImageOperands::GRAD) {
            Lod::Gradients
        } else if access.given.contains(ImageOperands::LOD) || !self.has_derivatives() {
            Lod::Explicit
        } else {
            self.derive_gradients(&mut access);
            Lod::Implicit
        };
        let clamped = access.given.contains(ImageOperands::MIN_LOD);
        Ok((access, Action::Sample { lod, compare, clamped }))
    }

    fn gather(&self, words: Words, compare: bool) -> Result<(ImageAccess, Action)> {
        let mut access = self.sampled_image(words.at(0)?)?;
        ensure!(matches!(access.ty.dim, Dim::D2 | Dim::Cube), "this kind of image cannot be gathered");
        fill(&mut access.args.coords, self.float_bits(words.at(1)?)?);
        let mut component = 0;
        match compare {
            true => access.args.reference = self.float_bits(words.at(2)?)?[0],
            false => component = self.constant(words.at(2)?)?.min(3) as u8,
        }
        self.image_operands(&mut access, words.skip(3))?;
        Ok((access, Action::Gather { component, compare }))
    }

    /// Adds integer coordinates and the optional operands.
    fn texel(&self, mut access: ImageAccess, coords: Id, operands: Words) -> Result<ImageAccess> {
        let b = self.b;
        let count = (access.axes() + usize::from(access.ty.arrayed)).min(3);
        self.image_operands(&mut access, operands)?;
        let offsets = std::mem::replace(&mut access.args.offset, [b.int(0); 3]);
        let coords = self.indices(coords)?.values.into_iter().zip(offsets).map(|(coord, offset)| b.add(coord, offset));
        fill(&mut access.args.coords[..count], coords);
        if access.ty.is_attachment {
            self.require_stage(&[Stage::Fragment], "input attachments")?;
            let [x, y] = [0, 1].map(|axis| b.to_int(self.system(System::FragCoord(axis), Type::F32)));
            fill(&mut access.args.coords, [x, y, self.system(System::AttachmentLayer, Type::I32)]);
            access.ty.arrayed = true;
        }
        Ok(access)
    }

    pub fn access_texel(&mut self, access: &ImageAccess, action: Action) -> [Value; 4] {
        let b = self.b;
        let op = access.op(action);
        self.report_if(
            || self.is_outside_image(access),
            || format!("the image at {}", self.describe_handle(access.handle)),
        );
        if !op.writes() {
            return b.image(op, &access.args);
        }
        self.info.has_side_effects = true;
        let old = b.choose(self.is_helper(), || [b.int(0); 2], || b.image(op, &access.args).as_chunks().0[0]);
        [old[0], old[1], b.int(0), b.int(0)]
    }

    fn is_outside_image(&self, access: &ImageAccess) -> Value {
        const FACES: u32 = 6;
        let b = self.b;
        let ImageType { dim, arrayed, is_attachment, .. } = access.ty;
        let mut size = b.image(access.op(Action::Size), &access.args);
        if dim == Dim::Cube {
            size[2] = if arrayed { b.mul(size[2], FACES) } else { b.int(FACES) };
        }
        let axes = if is_attachment { 0 } else { (access.axes() + usize::from(arrayed)).min(3) };
        (0..axes).fold(b.bool(false), |outside, axis| b.or(outside, b.ule(size[axis], access.args.coords[axis])))
    }

    pub fn write_image(&mut self, words: Words) -> Result<()> {
        let mut access = self.texel(self.image(words.at(0)?)?, words.at(1)?, words.skip(3))?;
        let texel = self.numbers(words.at(2)?)?;
        let signed = match access.given {
            given if given.contains(ImageOperands::SIGN_EXTEND) => true,
            given => texel.scalar.signed && !given.contains(ImageOperands::ZERO_EXTEND),
        };
        let bits = texel.map(|value| self.widened_bits(Scalar { signed, ..texel.scalar }, value));
        match texel.scalar.bits {
            64 => fill(&mut access.args.data, [self.b.low_half(bits[0]), self.b.high_half(bits[0])]),
            _ => fill(&mut access.args.data, bits),
        }
        self.access_texel(&access, Action::Write);
        Ok(())
    }

    pub fn texel_pointer(&self, pointer: &Ty, words: Words) -> Result<Place> {
        let image = self.place(words.at(0)?)?;
        let (Root::Descriptors(descriptor, _), TypeKind::Pointer { pointee, .. }) = (&image.root, &pointer.kind) else {
            return Err(invalid!("a texel pointer needs a pointer to an image"));
        };
        let mut access =
            self.texel(self.begin_access(&image.ty, Handle::new(self.b, *descriptor))?, words.at(1)?, Words(&[]))?;
        access.args.sample = self.index(words.at(2)?)?;
        let ty = self.ty(*pointee)?.clone();
        Ok(Place { root: Root::Texel(Rc::new(access)), ty, offset: self.b.int(0), layout: Layout::Scalars })
    }
}
