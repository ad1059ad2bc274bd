//! Writes a program as SPIR-V 1.5.

mod control;
mod expression;
mod memory;
mod stage;

use std::collections::HashMap;

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, InsertPoint, Instruction, Operand};
use rspirv::spirv::{AddressingModel, Capability, MemoryModel, Op, StorageClass, Word};

use crate::program::{Builtin, Expression, Function, Program};
use crate::setup::{Setup, Stage, Type};

/// The modules of a pipeline: the program's own, and stages that only pass a value on to it or from it.
pub fn modules(program: &Program) -> Vec<(Stage, Vec<u32>)> {
    use Stage::*;
    let stages: &[Stage] = match program.setup.host {
        Compute => &[Compute],
        Task => &[Task, Mesh],
        Mesh => &[Mesh],
        RayGeneration => &[RayGeneration],
        Callable => &[RayGeneration, Callable],
        Vertex | Fragment => &[Vertex, Fragment],
        TessControl | TessEvaluation => &[Vertex, TessControl, TessEvaluation, Fragment],
        Geometry => &[Vertex, Geometry, Fragment],
    };
    let result = if program.setup.stage == Compute { Expression::word(0) } else { Expression::builtin(Builtin::Input) };
    let pass_on = [Function { parameters: Vec::new(), variables: Vec::new(), body: Vec::new(), result }];
    let module = |&stage| {
        let functions = if stage == program.setup.host { &program.functions[..] } else { &pass_on };
        (stage, Emitter::new(program, stage, functions).module())
    };
    stages.iter().map(module).collect()
}

struct Emitter<'a> {
    builder: Builder,
    setup: &'a Setup,
    stage: Stage,
    functions: &'a [Function],
    is_ssa: bool,
    glsl: Word,
    capabilities: Vec<Capability>,
    types: HashMap<Type, Word>,
    constants: HashMap<(Type, u64), Word>,
    /// Every global variable, as the entry point must list them.
    interface: Vec<Word>,
    /// The variables of memories, textures and inputs, which are declared on their first use.
    globals: HashMap<Global, Word>,
    function_ids: Vec<Word>,
    frame: control::Frame,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Global {
    Memory(usize),
    Textures(Type),
    Builtin(rspirv::spirv::BuiltIn),
    Input,
}

impl<'a> Emitter<'a> {
    fn new(program: &'a Program, stage: Stage, functions: &'a [Function]) -> Self {
        let mut builder = Builder::new();
        builder.set_version(1, 5);
        builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        Self {
            glsl: builder.ext_inst_import("GLSL.std.450"),
            builder,
            setup: &program.setup,
            stage,
            functions,
            is_ssa: program.is_ssa,
            capabilities: vec![Capability::Shader],
            types: HashMap::new(),
            constants: HashMap::new(),
            interface: Vec::new(),
            globals: HashMap::new(),
            function_ids: Vec::new(),
            frame: control::Frame::default(),
        }
    }

    fn module(mut self) -> Vec<u32> {
        for function in self.functions {
            self.function(function);
        }
        self.entry_point();
        for &capability in &self.capabilities {
            self.builder.capability(capability);
        }
        self.builder.module().assemble()
    }

    fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    fn ty(&mut self, ty: Type) -> Word {
        if let Some(&id) = self.types.get(&ty) {
            return id;
        }
        self.require(match ty {
            Type::U8 => Capability::Int8,
            Type::U16 => Capability::Int16,
            Type::U64 => Capability::Int64,
            Type::F16 => Capability::Float16,
            Type::F64 => Capability::Float64,
            _ => Capability::Shader,
        });
        let id = match ty {
            Type::Bool => self.builder.type_bool(),
            _ if ty.is_float() => self.builder.type_float(ty.bits(), None),
            _ => self.builder.type_int(ty.bits(), 0),
        };
        self.types.insert(ty, id);
        id
    }

    fn vector_type(&mut self, ty: Type, count: u32) -> Word {
        let component = self.ty(ty);
        self.builder.type_vector(component, count)
    }

    fn pointer_type(&mut self, class: StorageClass, ty: Type) -> Word {
        let pointee = self.ty(ty);
        self.builder.type_pointer(None, class, pointee)
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Word {
        if let Some(&id) = self.constants.get(&(ty, bits)) {
            return id;
        }
        let type_id = self.ty(ty);
        let id = match ty.bits() {
            1 if bits == 0 => self.builder.constant_false(type_id),
            1 => self.builder.constant_true(type_id),
            64 => self.builder.constant_bit64(type_id, bits),
            _ => self.builder.constant_bit32(type_id, bits as u32),
        };
        self.constants.insert((ty, bits), id);
        id
    }

    fn word(&mut self, number: u32) -> Word {
        self.constant(Type::U32, number.into())
    }

    fn float(&mut self, number: f64) -> Word {
        self.constant(Type::F32, Type::F32.encode(number))
    }

    fn append(&mut self, op: Op, type_id: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = type_id.map(|_| self.builder.id());
        let instruction = Instruction::new(op, type_id, id, operands);
        self.builder.insert_into_block(InsertPoint::End, instruction).expect("a block is open");
        id.unwrap_or(0)
    }

    /// An instruction whose result has any type.
    fn typed(&mut self, op: Op, type_id: Word, operands: &[Word]) -> Word {
        self.append(op, Some(type_id), ids(operands))
    }

    /// An instruction whose result is a scalar.
    fn scalar(&mut self, op: Op, ty: Type, operands: &[Word]) -> Word {
        let type_id = self.ty(ty);
        self.typed(op, type_id, operands)
    }

    /// An instruction without a result.
    fn effect(&mut self, op: Op, operands: &[Word]) {
        self.append(op, None, ids(operands));
    }

    fn by_constant(&mut self, op: Op, value: Word, constant: u32) -> Word {
        let constant = self.word(constant);
        self.scalar(op, Type::U32, &[value, constant])
    }

    fn vector(&mut self, ty: Type, components: &[Word]) -> Word {
        let type_id = self.vector_type(ty, components.len() as u32);
        self.typed(Op::CompositeConstruct, type_id, components)
    }

    fn extract(&mut self, ty: Type, composite: Word, index: u32) -> Word {
        let type_id = self.ty(ty);
        self.append(Op::CompositeExtract, Some(type_id), vec![Operand::IdRef(composite), Operand::LiteralBit32(index)])
    }

    /// Declares a global variable, or one in the first block of the open function.
    fn variable(&mut self, class: StorageClass, pointee: Word, initializer: Option<Word>) -> Word {
        let pointer = self.builder.type_pointer(None, class, pointee);
        let id = self.builder.id();
        let operands = [Operand::StorageClass(class)].into_iter().chain(initializer.map(Operand::IdRef)).collect();
        let instruction = Instruction::new(Op::Variable, Some(pointer), Some(id), operands);
        let module = self.builder.module_mut();
        if class == StorageClass::Function {
            module.functions.last_mut().expect("a function is open").blocks[0].instructions.insert(0, instruction);
        } else {
            module.types_global_values.push(instruction);
            self.interface.push(id);
        }
        id
    }

    fn global(&mut self, global: Global, declare: impl FnOnce(&mut Self) -> Word) -> Word {
        let id = self.globals.get(&global).copied().unwrap_or_else(|| declare(self));
        self.globals.insert(global, id);
        id
    }
}

fn ids(words: &[Word]) -> Vec<Operand> {
    words.iter().copied().map(Operand::IdRef).collect()
}
