//! Memory, fences and semaphores that travel as file descriptors.

use super::{add, adder};
use ash::khr::{external_fence_fd, external_memory_fd, external_semaphore_fd};
use ash::prelude::VkResult;
use scoria_cts::*;
use std::os::fd::{AsRawFd, IntoRawFd, RawFd};

const MEMORY: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
const SEMAPHORE: vk::ExternalSemaphoreHandleTypeFlags = vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;
const FENCE: vk::ExternalFenceHandleTypeFlags = vk::ExternalFenceHandleTypeFlags::OPAQUE_FD;

fn allocate(gpu: &Gpu, bytes: u64, next: &mut impl vk::ExtendsMemoryAllocateInfo) -> VkResult<vk::DeviceMemory> {
    unsafe { gpu.allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(bytes).push_next(next), None) }
}

fn import_memory(gpu: &Gpu, bytes: u64, fd: RawFd) -> VkResult<vk::DeviceMemory> {
    allocate(gpu, bytes, &mut vk::ImportMemoryFdInfoKHR::default().handle_type(MEMORY).fd(fd))
}

fn exported_memory(gpu: &Gpu, bytes: u64) -> (vk::DeviceMemory, RawFd) {
    let memory = gpu.keep(allocate(gpu, bytes, &mut vk::ExportMemoryAllocateInfo::default().handle_types(MEMORY)));
    let info = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(MEMORY);
    (memory, unsafe { external_memory_fd::Device::new(&gpu.instance, gpu).get_memory_fd(&info) }.unwrap())
}

fn first_word(gpu: &Gpu, memory: vk::DeviceMemory) -> *mut u32 {
    unsafe { gpu.map_memory(memory, 0, 4, vk::MemoryMapFlags::empty()) }.unwrap().cast()
}

fn timeline(gpu: &Gpu) -> vk::Semaphore {
    let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
    let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(SEMAPHORE);
    let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind).push_next(&mut export);
    gpu.keep(unsafe { gpu.create_semaphore(&info, None) })
}

/// Adds one to the shared word, between the timeline's values 1 and 2.
fn other_process(gpu: &Gpu, [memory, semaphore]: [RawFd; 2]) {
    let word = first_word(gpu, gpu.keep(import_memory(gpu, 4096, memory)));
    let own = [timeline(gpu)];
    let import = vk::ImportSemaphoreFdInfoKHR::default().semaphore(own[0]).handle_type(SEMAPHORE).fd(semaphore);
    unsafe {
        external_semaphore_fd::Device::new(&gpu.instance, gpu).import_semaphore_fd(&import).unwrap();
        gpu.wait_semaphores(&vk::SemaphoreWaitInfo::default().semaphores(&own).values(&[1]), u64::MAX).unwrap();
        *word += 1;
        gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(own[0]).value(2)).unwrap();
    }
}

#[test]
fn two_processes_share_memory_and_a_timeline() {
    let gpu = Gpu::new();
    if let Ok(inherited) = std::env::var("SHARED_DESCRIPTORS") {
        let descriptors: Vec<RawFd> = inherited.split(' ').map(|fd| fd.parse().unwrap()).collect();
        in_child(&[], || {
            other_process(&gpu, descriptors.try_into().unwrap());
            Vec::new()
        });
    }
    let (memory, memory_fd) = exported_memory(&gpu, 4096);
    let (word, semaphores, total) = (first_word(&gpu, memory), [timeline(&gpu)], gpu.zeroed::<u32>(1));
    let adder = adder(&gpu, &total);
    let commands = [gpu.record(|commands| add(commands, &adder, 5))];
    let mut values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[2]);
    let waits = vk::SubmitInfo::default()
        .wait_semaphores(&semaphores)
        .wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS])
        .command_buffers(&commands)
        .push_next(&mut values);
    unsafe {
        let info = vk::SemaphoreGetFdInfoKHR::default().semaphore(semaphores[0]).handle_type(SEMAPHORE);
        let semaphore_fd = external_semaphore_fd::Device::new(&gpu.instance, &gpu).get_semaphore_fd(&info).unwrap();
        for fd in [memory_fd, semaphore_fd] {
            libc::fcntl(fd, libc::F_SETFD, 0);
        }
        *word = 41;
        gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(semaphores[0]).value(1)).unwrap();
        gpu.queue_submit(*gpu.queue(), &[waits], vk::Fence::null()).unwrap();
        assert_eq!(total.read::<u32>(), [0]);
        in_child(&[("SHARED_DESCRIPTORS", &format!("{memory_fd} {semaphore_fd}"))], Vec::new);
        gpu.queue_wait_idle(*gpu.queue()).unwrap();
        assert_eq!((*word, total.read::<u32>()), (42, vec![5]));
    }
}

#[test]
fn a_temporary_import_lasts_until_the_fence_is_reset() {
    let (exporter, importer) = (Gpu::new(), Gpu::new());
    let mut export = vk::ExportFenceCreateInfo::default().handle_types(FENCE);
    let own = importer.fence();
    unsafe {
        let shared = exporter.keep(exporter.create_fence(&vk::FenceCreateInfo::default().push_next(&mut export), None));
        let info = vk::FenceGetFdInfoKHR::default().fence(shared).handle_type(FENCE);
        let fd = external_fence_fd::Device::new(&exporter.instance, &exporter).get_fence_fd(&info).unwrap();
        let import = vk::ImportFenceFdInfoKHR::default().fence(own).handle_type(FENCE).fd(fd);
        let api = external_fence_fd::Device::new(&importer.instance, &importer);
        api.import_fence_fd(&import.flags(vk::FenceImportFlags::TEMPORARY)).unwrap();
        assert_eq!(importer.wait_for_fences(&[own], true, 1_000_000), Err(vk::Result::TIMEOUT));
        exporter.queue_submit(*exporter.queue(), &[], shared).unwrap();
        importer.wait_for_fences(&[own], true, u64::MAX).unwrap();
        importer.reset_fences(&[own]).unwrap();
        assert_eq!((importer.get_fence_status(own), exporter.get_fence_status(shared)), (Ok(false), Ok(true)));
    }
}

#[test]
fn a_descriptor_that_is_refused_stays_with_the_program() {
    let gpu = Gpu::unvalidated();
    let plain = std::fs::File::open(std::env::current_exe().unwrap()).unwrap();
    let (_, short) = exported_memory(&gpu, 4096);
    for fd in [plain.as_raw_fd(), short, -1] {
        assert_eq!(import_memory(&gpu, 8192, fd), Err(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE));
    }
    assert_eq!(unsafe { libc::close(plain.into_raw_fd()) }, 0);
    gpu.keep(import_memory(&gpu, 4096, short));
}
