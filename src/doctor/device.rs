//! A device for the trial jobs.
//!
//! A probe's process ends with its job, so nothing here is ever destroyed.

use anyhow::{Context, Result};
use ash::vk;

pub struct TrialDevice {
    pub api: ash::Device,
    pub properties: vk::PhysicalDeviceProperties,
}

/// A buffer that the host can read.
pub struct HostBuffer {
    pub handle: vk::Buffer,
    memory: vk::DeviceMemory,
    words: usize,
}

impl TrialDevice {
    /// The first device that the loader lists.
    pub fn open(entry: &ash::Entry) -> Result<TrialDevice> {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let mut features = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true);
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
        // SAFETY: the structures outlive the calls.
        unsafe {
            let instance =
                entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None);
            let instance = instance.context("cannot create an instance")?;
            let physical = *instance.enumerate_physical_devices()?.first().context("the driver has no device")?;
            let api = instance.create_device(physical, &info, None).context("cannot create a device")?;
            Ok(TrialDevice { api, properties: instance.get_physical_device_properties(physical) })
        }
    }

    /// Scoria has one type of memory, which is host-visible and coherent.
    pub fn allocate(&self, requirements: vk::MemoryRequirements) -> Result<vk::DeviceMemory> {
        let info = vk::MemoryAllocateInfo::default().allocation_size(requirements.size);
        // SAFETY: the structure outlives the call.
        unsafe { self.api.allocate_memory(&info, None) }.context("cannot allocate memory")
    }

    pub fn buffer(&self, words: usize, usage: vk::BufferUsageFlags) -> Result<HostBuffer> {
        let info = vk::BufferCreateInfo::default().size((words * size_of::<u32>()) as u64).usage(usage);
        // SAFETY: the memory is new, and made for this buffer.
        unsafe {
            let handle = self.api.create_buffer(&info, None)?;
            let memory = self.allocate(self.api.get_buffer_memory_requirements(handle))?;
            self.api.bind_buffer_memory(handle, memory, 0)?;
            Ok(HostBuffer { handle, memory, words })
        }
    }

    pub fn read(&self, buffer: HostBuffer) -> Result<Vec<u32>> {
        // SAFETY: the memory is not yet mapped, and holds this many words. `run` has waited for whatever wrote them.
        unsafe {
            let start = self.api.map_memory(buffer.memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?;
            Ok(std::slice::from_raw_parts(start.cast(), buffer.words).to_vec())
        }
    }

    pub fn stage(
        &self,
        stage: vk::ShaderStageFlags,
        spirv: &[u8],
    ) -> Result<vk::PipelineShaderStageCreateInfo<'static>> {
        let words = ash::util::read_spv(&mut std::io::Cursor::new(spirv))?;
        // SAFETY: the structure outlives the call.
        let module =
            unsafe { self.api.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None) }?;
        Ok(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main"))
    }

    /// Records commands, submits them and waits until the host can read what they wrote.
    pub fn run(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        // SAFETY: the pool is new, and the probe has one thread.
        unsafe {
            let pool = self.api.create_command_pool(&vk::CommandPoolCreateInfo::default(), None)?;
            let one = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let buffers = self.api.allocate_command_buffers(&one)?;
            self.api.begin_command_buffer(buffers[0], &vk::CommandBufferBeginInfo::default())?;
            record(buffers[0]);
            self.barrier(buffers[0], &[]);
            self.api.end_command_buffer(buffers[0])?;
            let queue = self.api.get_device_queue(0, 0);
            self.api.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&buffers)], vk::Fence::null())?;
            Ok(self.api.queue_wait_idle(queue)?)
        }
    }

    /// Orders everything before against everything after, the host's reads included.
    ///
    /// # Safety
    /// `commands` is being recorded, and the images exist.
    pub unsafe fn barrier(&self, commands: vk::CommandBuffer, images: &[vk::ImageMemoryBarrier]) {
        let before = vk::PipelineStageFlags::ALL_COMMANDS;
        let after = before | vk::PipelineStageFlags::HOST;
        let memory = [vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)];
        // SAFETY: the caller's promise.
        unsafe { self.api.cmd_pipeline_barrier(commands, before, after, Default::default(), &memory, &[], images) }
    }
}
