//! What all objects have: allocation callbacks and private data.

use scoria_cts::*;
use std::alloc::{self, Layout};
use std::collections::HashMap;
use std::ffi::c_void;

/// Grants a number of allocations, and remembers those that are not yet freed.
struct Ration {
    left: usize,
    live: HashMap<*mut c_void, Layout>,
}

unsafe extern "system" fn allocate(
    ration: *mut c_void,
    size: usize,
    align: usize,
    _: vk::SystemAllocationScope,
) -> *mut c_void {
    let ration = unsafe { &mut *ration.cast::<Ration>() };
    let Some(left) = ration.left.checked_sub(1) else { return std::ptr::null_mut() };
    let layout = Layout::from_size_align(size, align).unwrap();
    let memory = unsafe { alloc::alloc(layout) }.cast();
    ration.left = left;
    ration.live.insert(memory, layout);
    memory
}

unsafe extern "system" fn reallocate(
    _: *mut c_void,
    _: *mut c_void,
    _: usize,
    _: usize,
    _: vk::SystemAllocationScope,
) -> *mut c_void {
    std::ptr::null_mut()
}

unsafe extern "system" fn free(ration: *mut c_void, memory: *mut c_void) {
    unsafe { alloc::dealloc(memory.cast(), (*ration.cast::<Ration>()).live.remove(&memory).unwrap()) }
}

fn callbacks(ration: *mut Ration) -> vk::AllocationCallbacks<'static> {
    vk::AllocationCallbacks::default()
        .user_data(ration.cast())
        .pfn_allocation(Some(allocate))
        .pfn_reallocation(Some(reallocate))
        .pfn_free(Some(free))
}

#[test]
fn an_object_without_an_allocator_takes_its_devices_or_else_its_instances() {
    let mut rations = [(); 2].map(|()| Ration { left: usize::MAX, live: HashMap::new() });
    let [of_instance, of_device] = rations.each_mut().map(std::ptr::from_mut);
    let [instance_callbacks, device_callbacks] = [of_instance, of_device].map(callbacks);
    let driver = load_driver();
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
    unsafe {
        let live = || [(*of_instance).live.len(), (*of_device).live.len()];
        let instance = driver.create_instance(&Default::default(), Some(&instance_callbacks)).unwrap();
        let physical = instance.enumerate_physical_devices().unwrap()[0];
        for (given, used) in [(None, 0), (Some(&device_callbacks), 1)] {
            let device = instance.create_device(physical, &info, given).unwrap();
            let mut expected = live();
            let fence = device.create_fence(&Default::default(), None).unwrap();
            let pool = device.create_command_pool(&Default::default(), None).unwrap();
            let one = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            device.allocate_command_buffers(&one).unwrap();
            expected[used] += 3;
            assert_eq!(live(), expected);
            device.destroy_command_pool(pool, None);
            device.destroy_fence(fence, None);
            device.destroy_device(given);
        }
        instance.destroy_instance(Some(&instance_callbacks));
        assert_eq!(live(), [0, 0]);
    }
}

#[test]
fn a_failing_allocator_gives_an_error_and_gets_everything_back() {
    let gpu = Gpu::new();
    let outcomes = [0, 1, 3, 4].map(|left| unsafe {
        let mut ration = Ration { left, live: HashMap::new() };
        let callbacks = callbacks(&raw mut ration);
        let outcome = gpu.create_command_pool(&Default::default(), Some(&callbacks)).and_then(|pool| {
            let three = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(3);
            let buffers = gpu.allocate_command_buffers(&three);
            gpu.destroy_command_pool(pool, Some(&callbacks));
            buffers.map(|buffers| buffers.len())
        });
        assert!(ration.live.is_empty());
        outcome
    });
    let refused = Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY);
    assert_eq!(outcomes, [refused, refused, refused, Ok(3)]);
}

#[test]
fn private_data_dies_with_its_object_and_with_its_slot() {
    let gpu = Gpu::new();
    let new_slot = || gpu.keep(unsafe { gpu.create_private_data_slot(&Default::default(), None) });
    let slot = new_slot();
    let other_slot = new_slot();
    let fence = gpu.fence();
    unsafe {
        gpu.set_private_data(fence, slot, 11).unwrap();
        gpu.set_private_data(fence, other_slot, 22).unwrap();
        assert_eq!([slot, other_slot].map(|slot| gpu.get_private_data(fence, slot)), [11, 22]);
        gpu.destroy(other_slot);
        assert_eq!(gpu.get_private_data(fence, new_slot()), 0);
        gpu.destroy(fence);
        assert_eq!(gpu.get_private_data(gpu.fence(), slot), 0);
    }
}
