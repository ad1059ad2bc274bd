//! File descriptors that carry memory, fences and semaphores to other devices and processes.
//!
//! Each is an opaque handle: a file in memory that both sides map.

use crate::ffi::{Group, Handle, VkResult, entry_points};
use ash::vk;
use parking_lot::Mutex;
use scoria_os::SharedPages;
use scoria_runtime::payload::SyncPayload;
use scoria_runtime::sync::{Flag, Semaphore};
use std::io;

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_KHR_external_memory_fd {
        PFN_vkGetMemoryFdKHR(_device, info, out) => export((*info).memory.get().shared_pages(), out);
        // No program may ask this about an opaque handle, and there is no other kind.
        PFN_vkGetMemoryFdPropertiesKHR(_device, _type, _fd, _out) => vk::Result::ERROR_INVALID_EXTERNAL_HANDLE;
    }
    VK_KHR_external_fence_fd {
        PFN_vkGetFenceFdKHR(_device, info, out) => export((*info).fence.get().current().payload.shared_pages(), out);
        PFN_vkImportFenceFdKHR(_device, info) => import_fence(&*info);
    }
    VK_KHR_external_semaphore_fd {
        PFN_vkGetSemaphoreFdKHR(_device, info, out) => export((*info).semaphore.get().current().payload.shared_pages(), out);
        PFN_vkImportSemaphoreFdKHR(_device, info) => import_semaphore(&*info);
    }
};

/// A fence or a semaphore, for which an import can stand in: for good, or until the next reset or wait.
pub struct Importable<T> {
    permanent: T,
    temporary: Mutex<Option<T>>,
}

impl<T: Clone> Importable<T> {
    pub fn new(permanent: T) -> Importable<T> {
        Importable { permanent, temporary: Mutex::default() }
    }

    pub fn current(&self) -> T {
        self.temporary.lock().as_ref().unwrap_or(&self.permanent).clone()
    }

    /// As [`Importable::current`], and ends a temporary import.
    pub fn consume(&self) -> T {
        self.temporary.lock().take().unwrap_or_else(|| self.permanent.clone())
    }

    fn replace(&mut self, imported: T, is_temporary: bool) {
        match is_temporary {
            true => *self.temporary.get_mut() = Some(imported),
            false => *self = Importable::new(imported),
        }
    }
}

pub fn new_payload(is_exported: bool) -> VkResult<SyncPayload> {
    let payload = if is_exported { SyncPayload::exportable() } else { Ok(SyncPayload::default()) };
    payload.map_err(|error| {
        log::error!("cannot create a fence or a semaphore for export: {error}");
        vk::Result::ERROR_OUT_OF_HOST_MEMORY
    })
}

unsafe fn export(pages: Option<&SharedPages>, out: *mut i32) -> VkResult<()> {
    let copy = pages.ok_or(io::Error::other("it was not created for export")).and_then(SharedPages::export);
    copy.map(|copy| out.write(copy)).map_err(|error| {
        log::error!("cannot export an object: {error}");
        vk::Result::ERROR_TOO_MANY_OBJECTS
    })
}

/// Opens what a descriptor stands for. The program still owns the descriptor, until [`close`].
pub unsafe fn import<T>(is_opaque: bool, fd: i32, open: impl FnOnce(i32) -> io::Result<T>) -> VkResult<T> {
    let opened = match is_opaque && fd >= 0 {
        true => open(fd),
        false => Err(io::Error::other("it is not an opaque handle")),
    };
    opened.map_err(|error| {
        log::error!("cannot import file descriptor {fd}: {error}");
        vk::Result::ERROR_INVALID_EXTERNAL_HANDLE
    })
}

/// An import that succeeds takes its descriptor from the program.
pub unsafe fn close(fd: i32) {
    scoria_os::close_descriptor(fd);
}

unsafe fn import_fence(info: &vk::ImportFenceFdInfoKHR) -> VkResult<()> {
    let payload =
        import(info.handle_type == vk::ExternalFenceHandleTypeFlags::OPAQUE_FD, info.fd, |fd| SyncPayload::import(fd))?;
    info.fence.get_mut().replace(Flag { payload }, info.flags.contains(vk::FenceImportFlags::TEMPORARY));
    close(info.fd);
    Ok(())
}

unsafe fn import_semaphore(info: &vk::ImportSemaphoreFdInfoKHR) -> VkResult<()> {
    let payload = import(info.handle_type == vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD, info.fd, |fd| {
        SyncPayload::import(fd)
    })?;
    let semaphore = info.semaphore.get_mut();
    let imported = Semaphore { payload, is_timeline: semaphore.permanent.is_timeline };
    semaphore.replace(imported, info.flags.contains(vk::SemaphoreImportFlags::TEMPORARY));
    close(info.fd);
    Ok(())
}
