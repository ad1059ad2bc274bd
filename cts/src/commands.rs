//! Recording and submitting command buffers.

use ash::{prelude::VkResult, vk};
use bytemuck::Pod;

use crate::{Buffer, Gpu, Image, Pass, Pipeline};

/// A command buffer that is being recorded. Other commands are `gpu.cmd_*(commands.handle, ..)`.
pub struct Commands<'a> {
    pub gpu: &'a Gpu,
    pub handle: vk::CommandBuffer,
}

impl Gpu {
    /// Records commands, submits them and waits. Their writes are then visible to the host and to later runs.
    #[track_caller]
    pub fn run(&self, record: impl FnOnce(&Commands)) {
        self.try_run(record).expect("the submission failed");
    }

    pub fn try_run(&self, record: impl FnOnce(&Commands)) -> VkResult<()> {
        let (pool, commands) = self.begin(vk::CommandBufferLevel::PRIMARY, &vk::CommandBufferBeginInfo::default());
        record(&commands);
        commands.barrier();
        let fence = self.fence();
        let buffers = [commands.handle];
        // SAFETY: the pool and the fence go only once the submission has ended or the device is lost.
        unsafe {
            self.end_command_buffer(commands.handle)?;
            self.queue_submit(*self.queue(), &[vk::SubmitInfo::default().command_buffers(&buffers)], fence)?;
            self.wait_for_fences(&[fence], true, u64::MAX)?;
            self.destroy(fence);
            self.destroy(pool);
        }
        Ok(())
    }

    /// Records a primary command buffer for the caller to submit.
    pub fn record(&self, record: impl FnOnce(&Commands)) -> vk::CommandBuffer {
        self.record_with(vk::CommandBufferLevel::PRIMARY, &vk::CommandBufferBeginInfo::default(), record)
    }

    pub fn record_with(
        &self,
        level: vk::CommandBufferLevel,
        info: &vk::CommandBufferBeginInfo,
        record: impl FnOnce(&Commands),
    ) -> vk::CommandBuffer {
        let (_, commands) = self.begin(level, info);
        record(&commands);
        // SAFETY: the command buffer is being recorded.
        unsafe { self.end_command_buffer(commands.handle) }.unwrap();
        commands.handle
    }

    fn begin(
        &self,
        level: vk::CommandBufferLevel,
        info: &vk::CommandBufferBeginInfo,
    ) -> (vk::CommandPool, Commands<'_>) {
        // SAFETY: the pool is new, so no other thread uses it.
        unsafe {
            let pool = self.keep(self.create_command_pool(&vk::CommandPoolCreateInfo::default(), None));
            let one = vk::CommandBufferAllocateInfo::default().command_pool(pool).level(level).command_buffer_count(1);
            let handle = self.allocate_command_buffers(&one).unwrap()[0];
            self.begin_command_buffer(handle, info).unwrap();
            (pool, Commands { gpu: self, handle })
        }
    }
}

impl Commands<'_> {
    /// Binds a pipeline and its descriptor set.
    pub fn bind(&self, pipeline: &Pipeline) {
        let Pipeline { handle, bind_point, bindings } = *pipeline;
        // SAFETY: the command buffer is being recorded.
        unsafe {
            self.gpu.cmd_bind_pipeline(self.handle, bind_point, handle);
            self.gpu.cmd_bind_descriptor_sets(self.handle, bind_point, bindings.layout, 0, &[bindings.set], &[]);
        }
    }

    /// Sets push constants from offset 0.
    pub fn push<T: Pod>(&self, pipeline: &Pipeline, values: &[T]) {
        let layout = pipeline.bindings.layout;
        let bytes = bytemuck::cast_slice(values);
        // SAFETY: the command buffer is being recorded.
        unsafe { self.gpu.cmd_push_constants(self.handle, layout, vk::ShaderStageFlags::ALL, 0, bytes) }
    }

    pub fn dispatch(&self, [x, y, z]: [u32; 3]) {
        // SAFETY: the command buffer is being recorded.
        unsafe { self.gpu.cmd_dispatch(self.handle, x, y, z) }
    }

    /// Wraps what `record` records in a dynamic render pass.
    pub fn render(&self, pass: &Pass, record: impl FnOnce()) {
        self.render_as(&pass.rendering_info(), record);
    }

    /// The same with the samples of the pass, although its attachments have only one.
    pub fn render_with_implicit_samples(&self, pass: &Pass, record: impl FnOnce()) {
        let mut implicit = vk::MultisampledRenderToSingleSampledInfoEXT::default()
            .multisampled_render_to_single_sampled_enable(true)
            .rasterization_samples(pass.samples);
        self.render_as(&pass.rendering_info().push_next(&mut implicit), record);
    }

    fn render_as(&self, info: &vk::RenderingInfo, record: impl FnOnce()) {
        // SAFETY: the command buffer is being recorded.
        unsafe { self.gpu.cmd_begin_rendering(self.handle, info) };
        record();
        // SAFETY: the pass began above.
        unsafe { self.gpu.cmd_end_rendering(self.handle) };
    }

    pub fn vertex_buffer(&self, binding: u32, buffer: &Buffer) {
        // SAFETY: the command buffer is being recorded.
        unsafe { self.gpu.cmd_bind_vertex_buffers(self.handle, binding, &[buffer.handle], &[0]) }
    }

    pub fn index_buffer(&self, buffer: &Buffer, index_type: vk::IndexType) {
        // SAFETY: the command buffer is being recorded.
        unsafe { self.gpu.cmd_bind_index_buffer(self.handle, buffer.handle, 0, index_type) }
    }

    pub fn draw(&self, vertices: u32, instances: u32) {
        // SAFETY: the command buffer is being recorded.
        unsafe { self.gpu.cmd_draw(self.handle, vertices, instances, 0, 0) }
    }

    pub fn draw_indexed(&self, indices: u32, instances: u32) {
        // SAFETY: the command buffer is being recorded.
        unsafe { self.gpu.cmd_draw_indexed(self.handle, indices, instances, 0, 0, 0) }
    }

    pub fn draw_meshes(&self, [x, y, z]: [u32; 3]) {
        let meshes = ash::ext::mesh_shader::Device::new(&self.gpu.instance, self.gpu);
        // SAFETY: the command buffer is being recorded.
        unsafe { meshes.cmd_draw_mesh_tasks(self.handle, x, y, z) }
    }

    /// Orders everything before against everything after, the host's reads included.
    pub fn barrier(&self) {
        self.full_barrier(&[]);
    }

    /// A [`barrier`](Self::barrier) that also changes an image's layout.
    pub fn transition(&self, image: &Image, from: vk::ImageLayout, to: vk::ImageLayout) {
        let barrier = vk::ImageMemoryBarrier::default().image(image.handle).subresource_range(image.range());
        self.full_barrier(&[barrier.old_layout(from).new_layout(to)]);
    }

    fn full_barrier(&self, images: &[vk::ImageMemoryBarrier]) {
        let before = vk::PipelineStageFlags::ALL_COMMANDS;
        let after = before | vk::PipelineStageFlags::HOST;
        let memory = [vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)];
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the command buffer is being recorded.
        unsafe { self.gpu.cmd_pipeline_barrier(self.handle, before, after, flags, &memory, &[], images) }
    }
}
