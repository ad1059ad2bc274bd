//! The variables of memories, and their loads, stores and atomics.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Decoration, Dim, ImageFormat, Op, Scope, StorageClass, Word};

use super::{Emitter, Global};
use crate::setup::{IMAGE_WIDTH, Space, Type};

fn storage_class(space: Space) -> StorageClass {
    match space {
        Space::Storage => StorageClass::StorageBuffer,
        Space::Uniform => StorageClass::Uniform,
        Space::PushConstant => StorageClass::PushConstant,
        Space::Image | Space::TexelBuffer => StorageClass::UniformConstant,
        Space::Workgroup => StorageClass::Workgroup,
        Space::Private => StorageClass::Private,
        Space::Function => StorageClass::Function,
    }
}

impl Emitter<'_> {
    /// A new type each time, since an array in a block has a stride and others must have none.
    pub(super) fn array_type(&mut self, ty: Type, length: u32) -> Word {
        let element = self.ty(ty);
        let length = self.word(length);
        let id = self.builder.id();
        self.builder.type_array_id(Some(id), element, length)
    }

    pub(super) fn element(&mut self, class: StorageClass, ty: Type, path: &[Word]) -> Word {
        let pointer = self.pointer_type(class, ty);
        self.typed(Op::AccessChain, pointer, path)
    }

    pub(super) fn bind(&mut self, variable: Word, binding: u32) {
        self.builder.decorate(variable, Decoration::DescriptorSet, [Operand::LiteralBit32(0)]);
        self.builder.decorate(variable, Decoration::Binding, [Operand::LiteralBit32(binding)]);
    }

    /// A block that holds one array.
    pub(super) fn buffer(&mut self, class: StorageClass, ty: Type, length: Option<u32>) -> Word {
        self.require(match (class, ty.bits()) {
            (StorageClass::PushConstant, 8) => Capability::StoragePushConstant8,
            (StorageClass::PushConstant, 16) => Capability::StoragePushConstant16,
            (_, 8) => Capability::UniformAndStorageBuffer8BitAccess,
            (_, 16) => Capability::UniformAndStorageBuffer16BitAccess,
            _ => Capability::Shader,
        });
        let element = self.ty(ty);
        let [unsized_array, block] = [(); 2].map(|()| self.builder.id());
        let array = match length {
            Some(length) => self.array_type(ty, length),
            None => self.builder.type_runtime_array_id(Some(unsized_array), element),
        };
        self.builder.type_struct_id(Some(block), [array]);
        self.builder.decorate(array, Decoration::ArrayStride, [Operand::LiteralBit32(ty.bytes() as u32)]);
        self.builder.decorate(block, Decoration::Block, []);
        self.builder.member_decorate(block, 0, Decoration::Offset, [Operand::LiteralBit32(0)]);
        self.variable(class, block, None)
    }

    fn image_type(&mut self, space: Space) -> Word {
        let word = self.ty(Type::U32);
        let dimension = if space == Space::Image { Dim::Dim2D } else { Dim::DimBuffer };
        self.require(if space == Space::Image { Capability::Shader } else { Capability::ImageBuffer });
        self.builder.type_image(word, dimension, 0, 0, 0, 2, ImageFormat::R32ui, None)
    }

    fn declare_memory(&mut self, index: usize) -> Word {
        let memory = &self.setup.memories[index];
        let class = storage_class(memory.space);
        let length = memory.data.len() as u32;
        let variable = match memory.space {
            Space::Storage => self.buffer(class, memory.ty, None),
            Space::Uniform | Space::PushConstant => self.buffer(class, memory.ty, Some(length)),
            Space::Image | Space::TexelBuffer => {
                let image = self.image_type(memory.space);
                self.variable(class, image, None)
            }
            Space::Workgroup | Space::Private | Space::Function => {
                let array = self.array_type(memory.ty, length);
                let contents = (memory.space != Space::Workgroup).then(|| {
                    let elements: Vec<_> = memory.data.iter().map(|&bits| self.constant(memory.ty, bits)).collect();
                    self.builder.constant_composite(array, elements)
                });
                self.variable(class, array, contents)
            }
        };
        if memory.space.has_descriptor() {
            self.bind(variable, self.setup.binding(index));
            let is_aliased = self.setup.memories.iter().any(|other| other.alias_of == Some(index));
            let decorations = [
                (Decoration::NonWritable, !memory.is_writable && memory.space != Space::Uniform),
                (Decoration::Coherent, memory.is_coherent),
                (Decoration::Aliased, self.setup.declares_aliases && (is_aliased || memory.alias_of.is_some())),
            ];
            for (decoration, _) in decorations.into_iter().filter(|&(_, applies)| applies) {
                self.builder.decorate(variable, decoration, []);
            }
        }
        variable
    }

    pub(super) fn memory(&mut self, memory: usize) -> Word {
        self.global(Global::Memory(memory), |emitter| emitter.declare_memory(memory))
    }

    /// The coordinate of an element, if the memory is an image.
    fn texel(&mut self, memory: usize, index: Word) -> Option<Word> {
        match self.setup.memories[memory].space {
            Space::Image => {
                let coordinates = [Op::UMod, Op::UDiv].map(|op| self.by_constant(op, index, IMAGE_WIDTH));
                Some(self.vector(Type::U32, &coordinates))
            }
            Space::TexelBuffer => Some(index),
            _ => None,
        }
    }

    fn image(&mut self, memory: usize) -> Word {
        let variable = self.memory(memory);
        let image = self.image_type(self.setup.memories[memory].space);
        self.typed(Op::Load, image, &[variable])
    }

    fn pointer(&mut self, memory: usize, index: Word) -> Word {
        let variable = self.memory(memory);
        let zero = self.word(0);
        if let Some(texel) = self.texel(memory, index) {
            let pointer = self.pointer_type(StorageClass::Image, Type::U32);
            return self.typed(Op::ImageTexelPointer, pointer, &[variable, texel, zero]);
        }
        let memory = &self.setup.memories[memory];
        let is_block = matches!(memory.space, Space::Storage | Space::Uniform | Space::PushConstant);
        let path: &[Word] = if is_block { &[variable, zero, index] } else { &[variable, index] };
        self.element(storage_class(memory.space), memory.ty, path)
    }

    pub(super) fn load(&mut self, memory: usize, index: Word) -> Word {
        let ty = self.setup.memories[memory].ty;
        let Some(texel) = self.texel(memory, index) else {
            let pointer = self.pointer(memory, index);
            return self.scalar(Op::Load, ty, &[pointer]);
        };
        let image = self.image(memory);
        let vector = self.vector_type(ty, 4);
        let components = self.typed(Op::ImageRead, vector, &[image, texel]);
        self.extract(ty, components, 0)
    }

    pub(super) fn store(&mut self, memory: usize, index: Word, value: Word) {
        let Some(texel) = self.texel(memory, index) else {
            let pointer = self.pointer(memory, index);
            return self.effect(Op::Store, &[pointer, value]);
        };
        let image = self.image(memory);
        let components = self.vector(Type::U32, &[value; 4]);
        self.effect(Op::ImageWrite, &[image, texel, components]);
    }

    /// The operands are the index, the value and perhaps a comparator.
    pub(super) fn atomic(&mut self, op: Op, memory: usize, operands: &[Word]) -> Word {
        let ty = self.setup.memories[memory].ty;
        self.require(if ty == Type::U64 { Capability::Int64Atomics } else { Capability::Shader });
        let mut arguments = vec![self.pointer(memory, operands[0]), self.word(Scope::Device as u32)];
        // One relaxed semantics, or two when there is a comparator.
        arguments.resize(1 + operands.len(), self.word(0));
        arguments.extend(&operands[1..]);
        self.scalar(op, ty, &arguments)
    }
}
