//! The entry point and its execution modes.

use super::float::DerivativeGroup;
use super::module::{Id, Inst, Words};
use super::translator::Translator;
use super::{ensure, invalid, limits, unsupported};
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op};
use scoria_ir::shader::{
    Domain, MAX_GEOMETRY_INVOCATIONS, MAX_GEOMETRY_VERTICES, MAX_MESH_OUTPUTS, MAX_PATCH_VERTICES, ShaderInfo, Spacing,
    Stage,
};
use scoria_ir::{Function, Result};

impl<'a> Translator<'a> {
    /// Builds the entry point. Gives what was learnt of it, and its subroutines.
    pub fn run(mut self) -> Result<(ShaderInfo, Vec<Function>)> {
        let function = self.declare_globals()?;
        self.subroutines.plan(self.module, function);
        self.initialise_outputs()?;
        self.call(function, Vec::new(), None)?;
        self.check_size()?;
        (self.info.inputs, self.info.outputs) = self.interface.finish();
        Ok((self.info, self.subroutines.functions))
    }

    /// Reads all that stands outside functions, and gives the function of the entry point.
    pub fn declare_globals(&mut self) -> Result<Id> {
        let globals = &self.module.globals;
        let (variables, others): (Vec<Inst>, Vec<Inst>) = globals.iter().partition(|inst| inst.op == Op::Variable);
        for inst in others {
            self.global(inst).map_err(|error| inst.blame(error))?;
        }
        let (function, listed) = self.entry_point()?;
        for inst in globals.iter().filter(|inst| matches!(inst.op, Op::ExecutionMode | Op::ExecutionModeId)) {
            if inst.words.at(0)? == function {
                self.execution_mode(inst.words.skip(1)).map_err(|error| inst.blame(error))?;
            }
        }
        self.constant_workgroup_size()?;
        self.check_modes()?;
        let listed: rustc_hash::FxHashSet<Id> = listed.0.iter().copied().collect();
        for inst in variables {
            self.global_variable(inst.words, listed.contains(&inst.words.at(1)?)).map_err(|error| inst.blame(error))?;
        }
        Ok(function)
    }

    /// The function, and the variables that it lists.
    fn entry_point(&self) -> Result<(Id, Words<'a>)> {
        let model = match self.source.stage {
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::TessControl => ExecutionModel::TessellationControl,
            Stage::TessEvaluation => ExecutionModel::TessellationEvaluation,
            Stage::Geometry => ExecutionModel::Geometry,
            Stage::Fragment => ExecutionModel::Fragment,
            Stage::Compute => ExecutionModel::GLCompute,
            Stage::Task => ExecutionModel::TaskEXT,
            Stage::Mesh => ExecutionModel::MeshEXT,
            Stage::RayGeneration => ExecutionModel::RayGenerationKHR,
            Stage::Intersection => ExecutionModel::IntersectionKHR,
            Stage::AnyHit => ExecutionModel::AnyHitKHR,
            Stage::ClosestHit => ExecutionModel::ClosestHitKHR,
            Stage::Miss => ExecutionModel::MissKHR,
            Stage::Callable => ExecutionModel::CallableKHR,
        };
        for Inst { words, .. } in self.module.globals.iter().filter(|inst| inst.op == Op::EntryPoint) {
            let (name, listed) = words.skip(2).string()?;
            if words.at(0)? == model as u32 && name == self.source.entry_point {
                return Ok((words.at(1)?, listed));
            }
        }
        Err(invalid!("the module has no {model:?} entry point named {:?}", self.source.entry_point))
    }

    fn execution_mode(&mut self, words: Words) -> Result<()> {
        use ExecutionMode::*;
        let info = &mut self.info;
        match words.kind(0, ExecutionMode::from_u32)? {
            LocalSize => info.workgroup_size = [words.at(1)?, words.at(2)?, words.at(3)?],
            LocalSizeId => {
                for axis in 0..3 {
                    self.info.workgroup_size[axis] = self.constant(words.at(1 + axis)?)?;
                }
            }
            OutputVertices => info.output_vertices = Some(words.at(1)?),
            Invocations => info.invocations = words.at(1)?.max(1),
            SpacingEqual => info.spacing = Some(Spacing::Equal),
            SpacingFractionalEven => info.spacing = Some(Spacing::FractionalEven),
            SpacingFractionalOdd => info.spacing = Some(Spacing::FractionalOdd),
            VertexOrderCw => info.clockwise = Some(true),
            VertexOrderCcw => info.clockwise = Some(false),
            PointMode => info.point_mode = true,
            Triangles if info.stage == Stage::Geometry => info.input_vertices = 3,
            Triangles => info.domain = Some(Domain::Triangles),
            Quads => info.domain = Some(Domain::Quads),
            Isolines => info.domain = Some(Domain::Isolines),
            InputPoints => info.input_vertices = 1,
            InputLines => info.input_vertices = 2,
            InputLinesAdjacency => info.input_vertices = 4,
            InputTrianglesAdjacency => info.input_vertices = 6,
            OutputPoints => info.primitive_vertices = 1,
            OutputLineStrip | OutputLinesEXT => info.primitive_vertices = 2,
            OutputTriangleStrip | OutputTrianglesEXT => info.primitive_vertices = 3,
            OutputPrimitivesEXT => info.output_primitives = words.at(1)?,
            Xfb => self.interface.captures = true,
            EarlyFragmentTests => info.early_fragment_tests = true,
            PostDepthCoverage => info.post_depth_coverage = true,
            PixelInterlockOrderedEXT | PixelInterlockUnorderedEXT => info.has_interlock = true,
            SampleInterlockOrderedEXT | SampleInterlockUnorderedEXT => info.has_interlock = true,
            RequireFullQuadsKHR => info.requires_full_quads = true,
            // Derivatives are always taken inside a quad.
            QuadDerivativesKHR => {}
            DerivativeGroupQuadsKHR => (self.derivative_group, info.has_quads) = (Some(DerivativeGroup::Quads), true),
            DerivativeGroupLinearKHR => (self.derivative_group, info.has_quads) = (Some(DerivativeGroup::Linear), true),
            // Denormal halves are normal singles.
            DenormPreserve if words.at(1)? == 16 => {}
            DenormPreserve => self.preserve_denormals(),
            SignedZeroInfNanPreserve => self.floats.strict_sizes |= words.at(1)?,
            FPFastMathDefault => {
                self.default_fast_math(self.ty(words.at(1)?)?.scalar()?.bits, self.constant(words.at(2)?)?)
            }
            // Lanes always meet again at the end of each construct.
            MaximallyReconvergesKHR | SubgroupUniformControlFlowKHR => {}
            RoundingModeRTE
            | OriginUpperLeft
            | DepthReplacing
            | DepthGreater
            | DepthLess
            | DepthUnchanged
            | StencilRefReplacingEXT => {}
            other => return Err(unsupported!("the execution mode {other:?}")),
        }
        Ok(())
    }

    /// A constant that is decorated as the size overrides the execution mode.
    fn constant_workgroup_size(&mut self) -> Result<()> {
        let is_composite = |inst: &&Inst| {
            matches!(inst.op, Op::ConstantComposite | Op::SpecConstantComposite)
                || matches!(inst.op, Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT)
        };
        for Inst { words, .. } in self.module.globals.iter().filter(is_composite) {
            if self.module.decorations(words.at(1)?).get(Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32) {
                for axis in 0..3 {
                    // A replicated constant has one operand for all axes.
                    self.info.workgroup_size[axis] = self.constant(words.at(2 + axis).or(words.at(2))?)?;
                }
            }
        }
        Ok(())
    }

    fn check_modes(&self) -> Result<()> {
        let info = &self.info;
        if info.stage == Stage::Mesh {
            ensure!(info.primitive_vertices > 0, "a primitive type is not declared");
            let most = info.output_vertices.unwrap_or(0).max(info.output_primitives);
            ensure!(most <= MAX_MESH_OUTPUTS, "a mesh cannot have {most} vertices or primitives");
        }
        match info.stage {
            stage if stage.has_workgroups() => {
                let size = info.workgroup_size.iter().fold(1usize, |size, &side| size.saturating_mul(side as usize));
                ensure!(size > 0, "the workgroup is empty");
                limits::WORKGROUP_INVOCATIONS.check(size)?;
                let has_whole_quads = match self.derivative_group {
                    Some(DerivativeGroup::Quads) => info.workgroup_size[..2].iter().all(|side| side.is_multiple_of(2)),
                    Some(DerivativeGroup::Linear) => size.is_multiple_of(4),
                    None => true,
                };
                ensure!(has_whole_quads, "the workgroup cannot be divided into quads");
            }
            Stage::TessControl | Stage::TessEvaluation => {
                let vertices = info.output_vertices.unwrap_or(1);
                ensure!((1..=MAX_PATCH_VERTICES).contains(&vertices), "a patch cannot have {vertices} vertices");
            }
            Stage::Geometry => {
                ensure!(info.input_vertices > 0 && info.primitive_vertices > 0, "a primitive type is not declared");
                ensure!(info.output_vertices.unwrap_or(0) <= MAX_GEOMETRY_VERTICES, "too many vertices are emitted");
                ensure!(info.invocations <= MAX_GEOMETRY_INVOCATIONS, "a primitive has too many invocations");
            }
            _ => {}
        }
        Ok(())
    }
}
