//! Logical devices.

use crate::error::wait_error;
use crate::ffi::{Allocator, Group, Handle, Owned, VkResult, create, entry_points, object, slice};
use crate::physical::{Heap, PhysicalDevice, extensions, features};
use ash::vk;
use scoria_os::BlockedSignals;
use scoria_runtime::device::Device as Runtime;
use scoria_runtime::kernels::KernelService;
use scoria_runtime::memory;
use scoria_runtime::queue::Queue;
use scoria_runtime::sparse::SparseBuffers;
use scoria_runtime::workers::Workers;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

pub struct LogicalDevice {
    queues: Vec<Owned<vk::Queue>>,
    pub runtime: Arc<Runtime>,
    pub heap: Arc<Heap>,
    pub memory: Arc<memory::SlabAllocator>,
    pub sparse_buffers: SparseBuffers,
    /// The lower of ours and the program's.
    pub api_version: u32,
    pub extensions: BTreeSet<&'static str>,
    /// For shaders that require none.
    pub subgroup_size: u32,
}

object!(vk::Device => LogicalDevice);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateDevice(physical, info, allocator, out) =>
            LogicalDevice::new(physical.get(), &*info, allocator).and_then(|device| create(device, allocator, out));
        PFN_vkDestroyDevice(device, _allocator) => device.destroy();
        PFN_vkGetDeviceQueue(device, _family, index, out) => out.write(device.get().queue(index, Default::default()));
        PFN_vkDeviceWaitIdle(device) =>
            device.get().queues.iter().try_for_each(|queue| queue.wait_idle()).map_err(wait_error);
    }
    VK_VERSION_1_1 {
        PFN_vkGetDeviceQueue2(device, info, out) => out.write(device.get().queue((*info).queue_index, (*info).flags));
    }
    VK_VERSION_1_1 | VK_KHR_device_group {
        PFN_vkGetDeviceGroupPeerMemoryFeatures(_device, _heap, _local, _remote, out) => out.write(PEER_MEMORY_FEATURES);
    }
};

/// Copies and any other access, both ways.
const PEER_MEMORY_FEATURES: vk::PeerMemoryFeatureFlags = vk::PeerMemoryFeatureFlags::from_raw(0b1111);

impl LogicalDevice {
    unsafe fn new(
        physical: &PhysicalDevice,
        info: &vk::DeviceCreateInfo,
        allocator: Allocator,
    ) -> VkResult<LogicalDevice> {
        let settings = &physical.settings;
        let offered = extensions::of_device(settings.api_version);
        let extensions = extensions::enable(offered, info.pp_enabled_extension_names, info.enabled_extension_count)?;
        let api_version = physical.instance_version.min(settings.api_version);
        let enabled = features::enable(info)?.into_iter().chain(extensions::promoted_into(api_version));
        let mut options = settings.kernels.clone();
        options.compiler.spirv.enabled = enabled.chain(extensions.iter().copied()).map(String::from).collect();

        let kernels = KernelService::new(options).map_err(cannot_start)?;
        let threads = settings.threads.unwrap_or_else(scoria_os::core_count);
        let _blocked_in_new_threads = BlockedSignals::on_this_thread();
        let mut runtime = Runtime::new(kernels, Workers::new(threads).map_err(cannot_start)?);
        runtime.depth_is_unrestricted = extensions.contains("VK_EXT_depth_range_unrestricted");
        let runtime = Arc::new(runtime);
        let queue_count = slice(info.p_queue_create_infos, info.queue_create_info_count).iter().map(|q| q.queue_count);
        let new_queue =
            |_| Owned::new(Queue::new(runtime.clone(), settings.time_limit).map_err(cannot_start)?, allocator);
        let queues = (0..queue_count.sum::<u32>()).map(new_queue).collect::<VkResult<_>>()?;
        log::info!("created a device with {threads} threads");
        Ok(LogicalDevice {
            queues,
            runtime,
            heap: physical.heap.clone(),
            memory: Arc::default(),
            sparse_buffers: SparseBuffers::default(),
            api_version,
            extensions,
            subgroup_size: settings.subgroup_size,
        })
    }

    /// Null if there is no such queue. All of ours were created without flags.
    fn queue(&self, index: u32, flags: vk::DeviceQueueCreateFlags) -> vk::Queue {
        self.queues.get(index as usize).filter(|_| flags.is_empty()).map(Owned::handle).unwrap_or_default()
    }
}

fn cannot_start(error: impl Display) -> vk::Result {
    log::error!("cannot create a device: {error}");
    vk::Result::ERROR_INITIALIZATION_FAILED
}
