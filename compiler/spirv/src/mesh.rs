//! What only task and mesh shaders have.

use super::layout::Layout;
use super::limits;
use super::module::Words;
use super::place::Place;
use super::translator::Translator;
use super::types::Ty;
use scoria_ir::shader::Stage;
use scoria_ir::{Area, Function, Memory, Result, StageOp, Type};
use std::rc::Rc;

impl Translator<'_> {
    pub fn task_payload(&mut self, ty: Rc<Ty>) -> Result<Place> {
        self.require_stage(&[Stage::Task, Stage::Mesh], "task payload")?;
        limits::PAYLOAD_BYTES.check(ty.bytes as usize)?;
        self.info.payload_bytes = self.info.payload_bytes.max(ty.bytes);
        let memory = if self.info.stage == Stage::Task { Memory::Owned } else { Memory::ReadOnly };
        Ok(Place::at(self.area(Area::TaskPayload, memory), ty, Layout::Natural))
    }

    /// Ends the invocation.
    pub fn emit_mesh_tasks(&mut self, words: Words) -> Result<()> {
        self.require_stage(&[Stage::Task], "meshes to launch")?;
        let grid = [self.index(words.at(0)?)?, self.index(words.at(1)?)?, self.index(words.at(2)?)?];
        self.stage_op(StageOp::SetCounts, Type::Void, &grid);
        self.b.jump(Function::EXIT, &[]);
        Ok(())
    }

    pub fn set_mesh_outputs(&mut self, words: Words) -> Result<()> {
        self.require_stage(&[Stage::Mesh], "mesh")?;
        let counts = [self.index(words.at(0)?)?, self.index(words.at(1)?)?, self.b.int(0)];
        self.stage_op(StageOp::SetCounts, Type::Void, &counts);
        Ok(())
    }
}
