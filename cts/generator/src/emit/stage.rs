//! Each stage's entry point and builtins.
//!
//! Invocation `n` of a stage before the rasteriser stands for vertex `n`, which is drawn as a point on pixel `n`.

use rspirv::dr::Operand;
use rspirv::spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode as Mode, ExecutionModel, FunctionControl, GlslStd450Op as Glsl, Op,
    StorageClass, Word,
};

use super::{Emitter, Global};
use crate::program::Builtin;
use crate::setup::{RESULTS_BINDING, Stage, Type};

impl Emitter<'_> {
    pub(super) fn entry_point(&mut self) {
        let void = self.builder.type_void();
        let signature = self.builder.type_function(void, []);
        let entry = self.builder.begin_function(void, None, FunctionControl::NONE, signature).expect("none is open");
        self.builder.begin_block(None).expect("no block is open");
        let main = self.function_ids[self.functions.len() - 1];
        let result = self.scalar(Op::FunctionCall, Type::U32, &[main]);
        self.write_result(result);
        if self.stage == Stage::Task {
            let none = self.word(0);
            self.builder.emit_mesh_tasks_ext(none, none, none, None)
        } else {
            self.builder.ret()
        }
        .expect("a block is open");
        self.builder.end_function().expect("a function is open");

        let patch_size = [self.setup.patch_size()];
        let (model, capability, modes): (_, _, &[(Mode, &[u32])]) = match self.stage {
            Stage::Compute => (ExecutionModel::GLCompute, Capability::Shader, &[(Mode::LocalSize, &self.setup.size)]),
            Stage::Task => {
                (ExecutionModel::TaskEXT, Capability::MeshShadingEXT, &[(Mode::LocalSize, &self.setup.size)])
            }
            Stage::Mesh => (
                ExecutionModel::MeshEXT,
                Capability::MeshShadingEXT,
                &[
                    (Mode::LocalSize, &self.setup.size),
                    (Mode::OutputPoints, &[]),
                    (Mode::OutputVertices, &[1]),
                    (Mode::OutputPrimitivesEXT, &[1]),
                ],
            ),
            Stage::RayGeneration => (ExecutionModel::RayGenerationKHR, Capability::RayTracingKHR, &[]),
            Stage::Callable => (ExecutionModel::CallableKHR, Capability::RayTracingKHR, &[]),
            Stage::Vertex => (ExecutionModel::Vertex, Capability::Shader, &[]),
            Stage::TessControl => {
                (ExecutionModel::TessellationControl, Capability::Tessellation, &[(Mode::OutputVertices, &patch_size)])
            }
            Stage::TessEvaluation => (
                ExecutionModel::TessellationEvaluation,
                Capability::TessellationPointSize,
                &[(Mode::Isolines, &[]), (Mode::PointMode, &[]), (Mode::SpacingEqual, &[])],
            ),
            Stage::Geometry => (
                ExecutionModel::Geometry,
                Capability::GeometryPointSize,
                &[
                    (Mode::InputPoints, &[]),
                    (Mode::OutputPoints, &[]),
                    (Mode::OutputVertices, &[1]),
                    (Mode::Invocations, &[1]),
                ],
            ),
            Stage::Fragment => (ExecutionModel::Fragment, Capability::Shader, &[(Mode::OriginUpperLeft, &[])]),
        };
        for &(mode, literals) in modes {
            self.builder.execution_mode(entry, mode, literals);
        }
        self.require(capability);
        match capability {
            Capability::MeshShadingEXT => self.builder.extension("SPV_EXT_mesh_shader"),
            Capability::RayTracingKHR => self.builder.extension("SPV_KHR_ray_tracing"),
            _ => {}
        }
        self.builder.entry_point(model, entry, "main", &self.interface);
    }

    fn write_result(&mut self, mut result: Word) {
        let word = self.ty(Type::U32);
        let zero = self.word(0);
        let place = match self.stage {
            Stage::Mesh if self.setup.host == Stage::Task => return,
            Stage::Callable => self.variable(StorageClass::IncomingCallableDataKHR, word, None),
            Stage::Compute | Stage::Task | Stage::Mesh | Stage::RayGeneration => {
                if self.stage != self.setup.host {
                    let data = self.variable(StorageClass::CallableDataKHR, word, None);
                    self.effect(Op::ExecuteCallableKHR, &[zero, data]);
                    result = self.typed(Op::Load, word, &[data]);
                }
                let results = self.buffer(StorageClass::StorageBuffer, Type::U32, None);
                self.bind(results, RESULTS_BINDING);
                let id = self.builtin(Builtin::Id);
                self.element(StorageClass::StorageBuffer, Type::U32, &[results, zero, id])
            }
            Stage::TessControl => {
                self.write_tessellation_levels();
                let outputs = self.array_type(Type::U32, self.setup.patch_size());
                let outputs = self.at_location(StorageClass::Output, outputs);
                let own = self.scalar_builtin(BuiltIn::InvocationId);
                self.element(StorageClass::Output, Type::U32, &[outputs, own])
            }
            _ => self.at_location(StorageClass::Output, word),
        };
        self.effect(Op::Store, &[place, result]);
        if matches!(self.stage, Stage::Vertex | Stage::TessEvaluation | Stage::Geometry) {
            self.write_position();
        }
        if self.stage == Stage::Geometry {
            self.effect(Op::EmitVertex, &[]);
        }
    }

    /// One line, with a point for each vertex of the patch.
    fn write_tessellation_levels(&mut self) {
        let array = self.array_type(Type::F32, 4);
        let levels = self.builtin_variable(StorageClass::Output, BuiltIn::TessLevelOuter, array);
        self.builder.decorate(levels, Decoration::Patch, []);
        let values = [1, self.setup.patch_size() - 1, 1, 1].map(|level| self.float(level.into()));
        let value = self.typed(Op::CompositeConstruct, array, &values);
        self.effect(Op::Store, &[levels, value]);
    }

    fn write_position(&mut self) {
        let id = self.builtin(Builtin::Id);
        let [width, height, _] = self.setup.size;
        let is_full_screen = self.setup.stage == Stage::Fragment;
        let columns = if is_full_screen { 2 } else { width };
        let [x, y] = [(Op::UMod, width), (Op::UDiv, height)].map(|(op, size)| {
            let cell = self.by_constant(op, id, columns);
            let cell = self.scalar(Op::ConvertUToF, Type::F32, &[cell]);
            let pixel = 2.0 / f64::from(size);
            let step = self.float(if is_full_screen { 4.0 } else { pixel });
            let first = self.float(if is_full_screen { -1.0 } else { pixel / 2.0 - 1.0 });
            let distance = self.scalar(Op::FMul, Type::F32, &[cell, step]);
            self.scalar(Op::FAdd, Type::F32, &[distance, first])
        });
        let [zero, one] = [0.0, 1.0].map(|number| self.float(number));
        let position = self.vector(Type::F32, &[x, y, zero, one]);
        let vector = self.vector_type(Type::F32, 4);
        let float = self.ty(Type::F32);
        for (builtin, type_id, value) in [(BuiltIn::Position, vector, position), (BuiltIn::PointSize, float, one)] {
            let variable = self.builtin_variable(StorageClass::Output, builtin, type_id);
            self.effect(Op::Store, &[variable, value]);
        }
    }

    fn at_location(&mut self, class: StorageClass, type_id: Word) -> Word {
        let variable = self.variable(class, type_id, None);
        self.builder.decorate(variable, Decoration::Location, [Operand::LiteralBit32(0)]);
        if self.stage == Stage::Fragment && class == StorageClass::Input {
            self.builder.decorate(variable, Decoration::Flat, []);
        }
        variable
    }

    fn builtin_variable(&mut self, class: StorageClass, builtin: BuiltIn, type_id: Word) -> Word {
        self.global(Global::Builtin(builtin), |emitter| {
            let variable = emitter.variable(class, type_id, None);
            emitter.builder.decorate(variable, Decoration::BuiltIn, [Operand::BuiltIn(builtin)]);
            variable
        })
    }

    fn scalar_builtin(&mut self, builtin: BuiltIn) -> Word {
        let word = self.ty(Type::U32);
        let variable = self.builtin_variable(StorageClass::Input, builtin, word);
        self.typed(Op::Load, word, &[variable])
    }

    fn builtin_component(&mut self, builtin: BuiltIn, ty: Type, axis: usize) -> Word {
        let vector = self.vector_type(ty, if builtin == BuiltIn::FragCoord { 4 } else { 3 });
        let variable = self.builtin_variable(StorageClass::Input, builtin, vector);
        let whole = self.typed(Op::Load, vector, &[variable]);
        self.extract(ty, whole, axis as u32)
    }

    /// `row * length + column`
    fn flatten(&mut self, row: Word, length: u32, column: Word) -> Word {
        let start = self.by_constant(Op::IMul, row, length);
        self.scalar(Op::IAdd, Type::U32, &[start, column])
    }

    /// Where an index lies along one axis of a grid.
    fn coordinate(&mut self, index: Builtin, size: [u32; 3], axis: usize) -> Word {
        let index = self.builtin(index);
        let steps = self.by_constant(Op::UDiv, index, size[..axis].iter().product());
        self.by_constant(Op::UMod, steps, size[axis])
    }

    pub(super) fn builtin(&mut self, builtin: Builtin) -> Word {
        let is_launched = matches!(self.stage, Stage::RayGeneration | Stage::Callable);
        match builtin {
            // A launch has a row for each workgroup.
            Builtin::LocalIndex if is_launched => self.builtin_component(BuiltIn::LaunchIdKHR, Type::U32, 0),
            Builtin::Group if is_launched => self.builtin_component(BuiltIn::LaunchIdKHR, Type::U32, 1),
            Builtin::LocalId(axis) if is_launched => self.coordinate(Builtin::LocalIndex, self.setup.size, axis),
            Builtin::GlobalId(axis) if is_launched => {
                let group = self.coordinate(Builtin::Group, [self.setup.groups[0], self.setup.groups[1], 1], axis);
                let within = self.builtin(Builtin::LocalId(axis));
                self.flatten(group, self.setup.size[axis], within)
            }
            Builtin::Id => self.invocation_id(),
            Builtin::Input => self.input(),
            Builtin::Group => {
                let [x, y] = [0, 1].map(|axis| self.builtin_component(BuiltIn::WorkgroupId, Type::U32, axis));
                self.flatten(y, self.setup.groups[0], x)
            }
            Builtin::LocalIndex => self.scalar_builtin(BuiltIn::LocalInvocationIndex),
            Builtin::LocalId(axis) => self.builtin_component(BuiltIn::LocalInvocationId, Type::U32, axis),
            Builtin::GlobalId(axis) if self.stage == Stage::Fragment => {
                // Helper invocations lie outside the render area, and must not index past a buffer.
                let coordinate = self.builtin_component(BuiltIn::FragCoord, Type::F32, axis);
                let pixel = self.scalar(Op::ConvertFToU, Type::U32, &[coordinate]);
                let last = self.word(self.setup.size[axis] - 1);
                self.extended(Glsl::UMin, Type::U32, &[pixel, last])
            }
            Builtin::GlobalId(axis) => self.builtin_component(BuiltIn::GlobalInvocationId, Type::U32, axis),
            Builtin::SubgroupLane => {
                self.require(Capability::GroupNonUniform);
                self.scalar_builtin(BuiltIn::SubgroupLocalInvocationId)
            }
        }
    }

    fn invocation_id(&mut self) -> Word {
        let is_one_row = self.setup.size[1..] == [1, 1] && self.setup.groups[1] == 1;
        let (row, length, column) = match self.stage {
            Stage::Compute if is_one_row => return self.builtin(Builtin::GlobalId(0)),
            Stage::Vertex => return self.scalar_builtin(BuiltIn::VertexIndex),
            Stage::Geometry => return self.scalar_builtin(BuiltIn::PrimitiveId),
            Stage::Compute | Stage::Task | Stage::Mesh | Stage::RayGeneration | Stage::Callable => {
                (self.builtin(Builtin::Group), self.setup.group_size(), self.builtin(Builtin::LocalIndex))
            }
            Stage::TessControl | Stage::TessEvaluation => {
                (self.scalar_builtin(BuiltIn::PrimitiveId), self.setup.patch_size(), self.vertex_in_primitive())
            }
            Stage::Fragment => {
                (self.builtin(Builtin::GlobalId(1)), self.setup.size[0], self.builtin(Builtin::GlobalId(0)))
            }
        };
        self.flatten(row, length, column)
    }

    fn vertex_in_primitive(&mut self) -> Word {
        match self.stage {
            Stage::TessControl => self.scalar_builtin(BuiltIn::InvocationId),
            Stage::TessEvaluation => {
                let along = self.builtin_component(BuiltIn::TessCoord, Type::F32, 0);
                let segments = self.float((self.setup.patch_size() - 1).into());
                let vertex = self.scalar(Op::FMul, Type::F32, &[along, segments]);
                let vertex = self.extended(Glsl::RoundEven, Type::F32, &[vertex]);
                self.scalar(Op::ConvertFToU, Type::U32, &[vertex])
            }
            _ => self.word(0),
        }
    }

    fn input(&mut self) -> Word {
        const LARGEST_PATCH: u32 = 32;
        let vertices = match self.stage {
            Stage::TessControl | Stage::TessEvaluation => Some(LARGEST_PATCH),
            Stage::Geometry => Some(1),
            _ => None,
        };
        let mut place = self.global(Global::Input, |emitter| {
            let type_id = match vertices {
                Some(length) => emitter.array_type(Type::U32, length),
                None => emitter.ty(Type::U32),
            };
            emitter.at_location(StorageClass::Input, type_id)
        });
        if vertices.is_some() {
            let vertex = self.vertex_in_primitive();
            place = self.element(StorageClass::Input, Type::U32, &[place, vertex]);
        }
        self.scalar(Op::Load, Type::U32, &[place])
    }
}
