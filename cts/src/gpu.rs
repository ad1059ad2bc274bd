//! A device that owns its objects.

use std::ffi::CStr;
use std::ops::Deref;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ash::prelude::VkResult;
use ash::vk::{self, Handle};

use crate::{Features, Instance};

/// A device and its queue. It dereferences to [`ash::Device`] for whatever the harness does not wrap.
pub struct Gpu {
    device: ash::Device,
    queue: Mutex<vk::Queue>,
    objects: Mutex<Vec<(vk::ObjectType, u64)>>,
    pub instance: Instance,
}

impl Gpu {
    /// Opens the device with everything that it supports.
    pub fn new() -> Self {
        Self::open(Instance::new(), |_| {})
    }

    /// For tests that break Vulkan's rules on purpose.
    pub fn unvalidated() -> Self {
        Self::open(Instance::unvalidated(), |_| {})
    }

    /// Opens the device with the features and extensions that `restrict` leaves on.
    pub fn open(instance: Instance, restrict: impl FnOnce(&mut Features)) -> Self {
        Self::with_queues(instance, 1, restrict)
    }

    /// As [`Gpu::open`]. The harness uses the first queue, and leaves the others to the caller.
    pub fn with_queues(instance: Instance, count: usize, restrict: impl FnOnce(&mut Features)) -> Self {
        let mut features = Features::supported(&instance);
        restrict(&mut features);
        let extensions: Vec<_> = features.extensions.iter().map(|name| name.as_ptr()).collect();
        let priorities = vec![1.0; count];
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&priorities)];
        let mut chain = features.chain();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut chain);
        // SAFETY: the structures outlive the call, and the queue is the one that they ask for.
        let (queue, device) = unsafe {
            let device = instance.create_device(instance.physical, &info, None).expect("cannot create a device");
            (device.get_device_queue(0, 0), device)
        };
        Self { device, queue: Mutex::new(queue), objects: Mutex::default(), instance }
    }

    /// The queue, for as long as the guard lives.
    pub fn queue(&self) -> MutexGuard<'_, vk::Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the result of a `create_*` call, and destroys the object along with the device.
    #[track_caller]
    pub fn keep<T: Handle + Copy>(&self, created: VkResult<T>) -> T {
        let object = created.expect("cannot create an object");
        self.objects.lock().unwrap().push((T::TYPE, object.as_raw()));
        object
    }

    /// Destroys a kept object early.
    ///
    /// # Safety
    /// Nothing may use the object any more.
    pub unsafe fn destroy<T: Handle + Copy>(&self, object: T) {
        let mut objects = self.objects.lock().unwrap();
        let index = objects.iter().rposition(|&kept| kept == (T::TYPE, object.as_raw())).expect("not a kept object");
        let (kind, raw) = objects.remove(index);
        // SAFETY: the caller's promise.
        unsafe { destroy_object(self, kind, raw) }
    }

    /// Runs `work`, and destroys the objects that were kept meanwhile.
    ///
    /// # Safety
    /// Nothing may use those objects afterwards, and `work` may not destroy an older one.
    pub unsafe fn scoped<T>(&self, work: impl FnOnce() -> T) -> T {
        let older = self.objects.lock().unwrap().len();
        let result = work();
        for (kind, raw) in self.objects.lock().unwrap().drain(older..).rev() {
            // SAFETY: the caller's promise.
            unsafe { destroy_object(self, kind, raw) }
        }
        result
    }

    /// Host-visible, coherent memory.
    pub fn memory(&self, requirements: vk::MemoryRequirements) -> vk::DeviceMemory {
        let wanted = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the physical device belongs to the instance.
        let properties = unsafe { self.instance.get_physical_device_memory_properties(self.instance.physical) };
        let index = (0..properties.memory_type_count).find(|&index| {
            requirements.memory_type_bits >> index & 1 != 0
                && properties.memory_types[index as usize].property_flags.contains(wanted)
        });
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(requirements.size)
            .memory_type_index(index.expect("no host-visible memory"))
            .push_next(&mut flags);
        // SAFETY: the structures outlive the call.
        self.keep(unsafe { self.allocate_memory(&info, None) })
    }

    /// Binds sparse memory, and waits.
    pub fn bind_sparse(&self, info: vk::BindSparseInfo) {
        let fence = self.fence();
        // SAFETY: the structure outlives the call, and the fence is new.
        unsafe {
            self.queue_bind_sparse(*self.queue(), &[info], fence).unwrap();
            self.wait_for_fences(&[fence], true, u64::MAX).unwrap();
        }
    }

    /// Calls a command that is newer than `ash`, and takes one parameter after its command buffer.
    ///
    /// # Safety
    /// `T` is the type of that parameter, and the call keeps Vulkan's rules.
    pub unsafe fn newer_command<T>(&self, name: &CStr, commands: vk::CommandBuffer, parameter: T) {
        // SAFETY: the caller's promise.
        unsafe { self.entry_point::<unsafe extern "system" fn(vk::CommandBuffer, T)>(name)(commands, parameter) }
    }

    /// # Safety
    /// `F` is the type of the function.
    pub unsafe fn entry_point<F>(&self, name: &CStr) -> F {
        // SAFETY: the caller's promise.
        unsafe {
            let untyped = self.instance.get_device_proc_addr(self.handle(), name.as_ptr()).expect("no such command");
            std::mem::transmute_copy(&untyped)
        }
    }

    pub fn sampler(&self, info: &vk::SamplerCreateInfo) -> vk::Sampler {
        // SAFETY: the structure outlives the call.
        self.keep(unsafe { self.create_sampler(info, None) })
    }

    pub fn fence(&self) -> vk::Fence {
        // SAFETY: the structure outlives the call.
        self.keep(unsafe { self.create_fence(&vk::FenceCreateInfo::default(), None) })
    }

    pub fn semaphore(&self) -> vk::Semaphore {
        // SAFETY: the structure outlives the call.
        self.keep(unsafe { self.create_semaphore(&vk::SemaphoreCreateInfo::default(), None) })
    }
}

impl Default for Gpu {
    fn default() -> Self {
        Self::new()
    }
}

impl Deref for Gpu {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.device
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let objects = std::mem::take(self.objects.get_mut().unwrap_or_else(PoisonError::into_inner));
        // SAFETY: the device is idle or lost, and objects go in the reverse order of their creation.
        unsafe {
            self.device.device_wait_idle().ok();
            for (kind, raw) in objects.into_iter().rev() {
                destroy_object(self, kind, raw);
            }
            self.device.destroy_device(None);
        }
    }
}

/// # Safety
/// `raw` is an unused object of this kind and device.
unsafe fn destroy_object(device: &Gpu, kind: vk::ObjectType, raw: u64) {
    macro_rules! destructors {
        ($($kind:ident => $destroy:ident,)*) => {
            match kind {
                // SAFETY: the caller's promise.
                $(vk::ObjectType::$kind => unsafe { device.$destroy(Handle::from_raw(raw), None) },)*
                // SAFETY: as above.
                vk::ObjectType::ACCELERATION_STRUCTURE_KHR => unsafe {
                    device.structures().destroy_acceleration_structure(Handle::from_raw(raw), None)
                },
                _ => panic!("the harness cannot destroy a {kind:?}"),
            }
        };
    }
    destructors! {
        BUFFER => destroy_buffer,
        BUFFER_VIEW => destroy_buffer_view,
        COMMAND_POOL => destroy_command_pool,
        DESCRIPTOR_POOL => destroy_descriptor_pool,
        DESCRIPTOR_SET_LAYOUT => destroy_descriptor_set_layout,
        DESCRIPTOR_UPDATE_TEMPLATE => destroy_descriptor_update_template,
        DEVICE_MEMORY => free_memory,
        EVENT => destroy_event,
        FENCE => destroy_fence,
        FRAMEBUFFER => destroy_framebuffer,
        IMAGE => destroy_image,
        IMAGE_VIEW => destroy_image_view,
        PIPELINE => destroy_pipeline,
        PIPELINE_CACHE => destroy_pipeline_cache,
        PIPELINE_LAYOUT => destroy_pipeline_layout,
        PRIVATE_DATA_SLOT => destroy_private_data_slot,
        QUERY_POOL => destroy_query_pool,
        RENDER_PASS => destroy_render_pass,
        SAMPLER => destroy_sampler,
        SAMPLER_YCBCR_CONVERSION => destroy_sampler_ycbcr_conversion,
        SEMAPHORE => destroy_semaphore,
        SHADER_MODULE => destroy_shader_module,
    }
}
