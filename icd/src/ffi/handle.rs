//! Handles, which are the addresses of objects behind a common header.

use ash::prelude::VkResult;
use ash::vk;
use parking_lot::Mutex;
use scoria_os::Process;
use std::alloc::{self, Layout};
use std::collections::BTreeMap;

/// The program's allocation callbacks, or null.
pub type Allocator<'a> = *const vk::AllocationCallbacks<'a>;

/// The loader expects this at the start of a dispatchable object, and replaces it with its own table.
const LOADER_MAGIC: usize = 0x01CD_C0DE;

/// Values by the key of their private data slot.
type PrivateData = Mutex<BTreeMap<u64, u64>>;

#[repr(C)]
struct HandleHeader {
    loader_data: usize,
    /// Where the object came from. Its functions are absent if that was our own allocator.
    callbacks: vk::AllocationCallbacks<'static>,
    process: Process,
    private_data: PrivateData,
}

#[repr(C)]
struct Allocation<T> {
    header: HandleHeader,
    object: T,
}

/// A handle type that [`object!`] has tied to the type of its objects.
pub trait Handle: vk::Handle + Copy {
    type Object;

    /// Moves an object into memory from `allocator`.
    unsafe fn new(object: Self::Object, allocator: Allocator) -> VkResult<Self> {
        let layout = Layout::new::<Allocation<Self::Object>>();
        let callbacks = allocator.cast::<vk::AllocationCallbacks>().as_ref().copied().unwrap_or_default();
        let scope = match Self::TYPE {
            vk::ObjectType::INSTANCE | vk::ObjectType::PHYSICAL_DEVICE => vk::SystemAllocationScope::INSTANCE,
            vk::ObjectType::DEVICE | vk::ObjectType::QUEUE => vk::SystemAllocationScope::DEVICE,
            _ => vk::SystemAllocationScope::OBJECT,
        };
        let place: *mut Allocation<Self::Object> = match callbacks.pfn_allocation {
            Some(allocate) => allocate(callbacks.p_user_data, layout.size(), layout.align(), scope).cast(),
            None => alloc::alloc(layout).cast(),
        };
        if place.is_null() {
            return Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY);
        }
        let header = HandleHeader {
            loader_data: LOADER_MAGIC,
            callbacks,
            process: Process::current(),
            private_data: Mutex::default(),
        };
        place.write(Allocation { header, object });
        Ok(Self::from_raw(place as u64))
    }

    /// The object of a handle that is not null.
    unsafe fn get<'a>(self) -> &'a Self::Object {
        &(*allocation(self)).object
    }

    /// The object, where Vulkan makes the program synchronise its use.
    unsafe fn get_mut<'a>(self) -> &'a mut Self::Object {
        &mut (*allocation(self)).object
    }

    /// The object of a handle that may be null.
    unsafe fn try_get<'a>(self) -> Option<&'a Self::Object> {
        (!self.is_null()).then(|| self.get())
    }

    /// Drops the object, and returns its memory to where it came from. A null handle is ignored.
    ///
    /// An object that a forked child inherited is not dropped: that could join a thread which the child lacks, wait for a
    /// lock which such a thread held, or write to the parent's display connection.
    unsafe fn destroy(self) {
        if self.is_null() {
            return;
        }
        let place = allocation(self);
        let HandleHeader { callbacks, process, .. } = (*place).header;
        if process.is_current() {
            place.drop_in_place();
        }
        match callbacks.pfn_free {
            Some(free) => free(callbacks.p_user_data, place.cast()),
            None => alloc::dealloc(place.cast(), Layout::new::<Allocation<Self::Object>>()),
        }
    }
}

fn allocation<H: Handle>(handle: H) -> *mut Allocation<H::Object> {
    handle.as_raw() as *mut _
}

/// A handle whose object dies with its owner, as a queue does with its device.
pub struct Owned<H: Handle>(H);

impl<H: Handle> Owned<H> {
    pub unsafe fn new(object: H::Object, allocator: Allocator) -> VkResult<Owned<H>> {
        H::new(object, allocator).map(Owned)
    }

    pub fn handle(&self) -> H {
        self.0
    }
}

impl<H: Handle> std::ops::Deref for Owned<H> {
    type Target = H::Object;

    fn deref(&self) -> &H::Object {
        // SAFETY: the object lives as long as its owner.
        unsafe { self.0.get() }
    }
}

impl<H: Handle> Drop for Owned<H> {
    fn drop(&mut self) {
        // SAFETY: nothing else destroys an owned object.
        unsafe { self.0.destroy() }
    }
}

/// The end of every `vkCreate*`: gives the object a handle, and stores that in `out`.
pub unsafe fn create<H: Handle>(object: H::Object, allocator: Allocator, out: *mut H) -> VkResult<()> {
    out.write(H::new(object, allocator)?);
    Ok(())
}

/// The callbacks that an object of any type was allocated with.
pub unsafe fn allocator_of<'a>(handle: impl vk::Handle) -> Allocator<'a> {
    (&raw const (*(handle.as_raw() as *const HandleHeader)).callbacks).cast()
}

/// Whether the loader made this surface. Its records start with a small number, and our objects with the magic one.
pub unsafe fn is_made_by_loader(surface: vk::SurfaceKHR) -> bool {
    *(vk::Handle::as_raw(surface) as *const u32) != LOADER_MAGIC as u32
}

/// The private data of an object of any type.
pub unsafe fn private_data<'a>(handle: u64) -> &'a PrivateData {
    &(*(handle as *const HandleHeader)).private_data
}

/// Ties a handle type to the type of its objects: `object!(vk::Buffer => Buffer);`.
macro_rules! object {
    ($handle:ty => $object:ty) => {
        impl $crate::ffi::Handle for $handle {
            type Object = $object;
        }
    };
}
pub(crate) use object;
