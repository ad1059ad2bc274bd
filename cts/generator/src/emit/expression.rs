//! Expressions, texture lookups and subgroup operations.

use rspirv::dr::Operand;
use rspirv::spirv::{
    Capability, Decoration, Dim, GlslStd450Op as Glsl, GroupOperation, ImageFormat, ImageOperands, Op, Scope,
    StorageClass, Word,
};

use super::{Emitter, Global, ids};
use crate::program::{Expression, Kind};
use crate::setup::{COLOR_TEXTURES_BINDING, TEXTURES, Type, WORD_TEXTURES_BINDING};

impl Emitter<'_> {
    pub(super) fn expressions(&mut self, expressions: &[Expression]) -> Vec<Word> {
        expressions.iter().map(|expression| self.expression(expression)).collect()
    }

    pub(super) fn expression(&mut self, expression: &Expression) -> Word {
        let ty = expression.ty;
        let operands = self.expressions(&expression.operands);
        match expression.kind {
            Kind::Constant(bits) => self.constant(ty, bits),
            Kind::Variable(variable) => self.read(variable),
            Kind::Builtin(builtin) => self.builtin(builtin),
            Kind::Load(memory) => self.load(memory, operands[0]),
            Kind::Length(memory) => {
                let word = self.ty(ty);
                let block = self.memory(memory);
                self.append(Op::ArrayLength, Some(word), vec![Operand::IdRef(block), Operand::LiteralBit32(0)])
            }
            Kind::Core(op @ (Op::UMulExtended | Op::SMulExtended | Op::IAddCarry | Op::ISubBorrow)) => {
                let word = self.ty(ty);
                let pair = self.builder.type_struct([word, word]);
                let both = self.typed(op, pair, &operands);
                self.extract(ty, both, 1)
            }
            Kind::Core(op @ (Op::FAdd | Op::FSub | Op::FMul)) => {
                let result = self.scalar(op, ty, &operands);
                self.builder.decorate(result, Decoration::NoContraction, []);
                result
            }
            Kind::Core(op) | Kind::Contractible(op) => self.scalar(op, ty, &operands),
            Kind::Glsl(op) => self.extended(op, ty, &operands),
            Kind::FloatBits => {
                let float_zero = self.constant(expression.operands[0].ty, 0);
                let is_plain = self.scalar(Op::FOrdNotEqual, Type::Bool, &[operands[0], float_zero]);
                let bits = self.scalar(Op::Bitcast, ty, &operands);
                let zero = self.constant(ty, 0);
                self.scalar(Op::Select, ty, &[is_plain, bits, zero])
            }
            kind => self.look_up(kind, ty, &operands),
        }
    }

    pub(super) fn extended(&mut self, op: Glsl, ty: Type, operands: &[Word]) -> Word {
        let type_id = self.ty(ty);
        self.builder.ext_inst(type_id, None, self.glsl, op as u32, ids(operands)).expect("a block is open")
    }

    fn non_uniform(&mut self, id: Word) -> Word {
        self.require(Capability::ShaderNonUniform);
        self.require(Capability::SampledImageArrayNonUniformIndexing);
        self.builder.decorate(id, Decoration::NonUniform, []);
        id
    }

    /// A combined image and sampler from the array of this component type, and its image alone.
    fn texture(&mut self, ty: Type, index: Word) -> (Word, Word) {
        let component = self.ty(ty);
        let image = self.builder.type_image(component, Dim::Dim2D, 0, 0, 0, 1, ImageFormat::Unknown, None);
        let combined = self.builder.type_sampled_image(image);
        let array = self.global(Global::Textures(ty), |emitter| {
            let length = emitter.word(TEXTURES as u32);
            let array = emitter.builder.type_array(combined, length);
            let variable = emitter.variable(StorageClass::UniformConstant, array, None);
            emitter.bind(variable, if ty == Type::U32 { WORD_TEXTURES_BINDING } else { COLOR_TEXTURES_BINDING });
            variable
        });
        let pointer = self.builder.type_pointer(None, StorageClass::UniformConstant, combined);
        let element = self.typed(Op::AccessChain, pointer, &[array, index]);
        let texture = self.typed(Op::Load, combined, &[element]);
        let alone = self.typed(Op::Image, image, &[texture]);
        self.non_uniform(element);
        (self.non_uniform(texture), self.non_uniform(alone))
    }

    fn look_up(&mut self, kind: Kind, ty: Type, operands: &[Word]) -> Word {
        let (texture, image) = self.texture(ty, operands[0]);
        let coordinates = self.vector(ty, &operands[1..3]);
        let at_level = |texture, coordinates, level| {
            [ids(&[texture, coordinates]), vec![Operand::ImageOperands(ImageOperands::LOD), Operand::IdRef(level)]]
                .concat()
        };
        let zero = self.word(0);
        let (op, arguments, component) = match kind {
            Kind::SampleColor(component) => {
                (Op::ImageSampleExplicitLod, at_level(texture, coordinates, operands[3]), component)
            }
            Kind::GatherColor(texel) => (Op::ImageGather, ids(&[texture, coordinates, zero]), texel),
            Kind::SampleWord => {
                let centre = self.texel_centre(image, coordinates);
                (Op::ImageSampleExplicitLod, at_level(texture, centre, self.float(0.0)), 0)
            }
            _ => (Op::ImageFetch, at_level(image, coordinates, zero), 0),
        };
        let vector = self.vector_type(ty, 4);
        let components = self.append(op, Some(vector), arguments);
        self.extract(ty, components, component)
    }

    /// `(texel + 0.5) / size`
    fn texel_centre(&mut self, image: Word, texel: Word) -> Word {
        self.require(Capability::ImageQuery);
        let [words, floats] = [Type::U32, Type::F32].map(|ty| self.vector_type(ty, 2));
        let level = self.word(0);
        let size = self.typed(Op::ImageQuerySizeLod, words, &[image, level]);
        let [texel, size] = [texel, size].map(|integers| self.typed(Op::ConvertSToF, floats, &[integers]));
        let half = self.float(0.5);
        let halves = self.vector(Type::F32, &[half, half]);
        let centre = self.typed(Op::FAdd, floats, &[texel, halves]);
        self.typed(Op::FDiv, floats, &[centre, size])
    }

    pub(super) fn subgroup(&mut self, op: Op, scan: Option<GroupOperation>, ty: Type, operands: &[Word]) -> Word {
        self.require(match op {
            _ if scan == Some(GroupOperation::ClusteredReduce) => Capability::GroupNonUniformClustered,
            _ if scan.is_some() => Capability::GroupNonUniformArithmetic,
            Op::GroupNonUniformBallot | Op::GroupNonUniformBroadcast | Op::GroupNonUniformBroadcastFirst => {
                Capability::GroupNonUniformBallot
            }
            Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadSwap => Capability::GroupNonUniformQuad,
            Op::GroupNonUniformShuffle | Op::GroupNonUniformShuffleXor => Capability::GroupNonUniformShuffle,
            _ => Capability::GroupNonUniformVote,
        });
        let mut arguments = vec![Operand::IdScope(self.word(Scope::Subgroup as u32))];
        arguments.extend(scan.map(Operand::GroupOperation));
        if op != Op::GroupNonUniformElect {
            arguments.extend(ids(operands));
        }
        if op != Op::GroupNonUniformBallot {
            let type_id = self.ty(ty);
            return self.append(op, Some(type_id), arguments);
        }
        let vector = self.vector_type(Type::U32, 4);
        let ballot = self.append(op, Some(vector), arguments);
        let words = [0, 1].map(|index| self.extract(Type::U32, ballot, index));
        self.scalar(Op::BitwiseXor, Type::U32, &words)
    }
}
