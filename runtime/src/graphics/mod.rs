//! What draws are made of: pipelines, state, and the attachments of a pass.

pub mod state;

pub enum Command {}
impl Command {
    pub fn is_conditional(&self) -> bool {
        match *self {}
    }
}
pub enum Pipeline {}
#[derive(Default)]
pub struct Recorder {}
impl Recorder {
    pub fn bind_pipeline(&mut self, _: &std::sync::Arc<Pipeline>) {}
}
pub struct Executor<'a>(std::marker::PhantomData<&'a ()>);
impl<'a> Executor<'a> {
    pub fn new(_: &'a crate::workers::Workers) -> Self {
        Executor(std::marker::PhantomData)
    }
    pub fn execute(&mut self, _: &'a Command) {}
    pub fn barrier(&mut self, _: ash::vk::DependencyFlags) {}
    pub fn dispatched(&mut self, _: u64) {}
}
