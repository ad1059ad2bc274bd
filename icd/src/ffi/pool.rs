//! What command pools and descriptor pools have in common.

use super::handle::{Allocator, Handle, Owned};
use ash::prelude::VkResult;
use ash::vk;
use rustc_hash::FxHashMap;

/// Owns the objects that are allocated from it.
pub struct ObjectPool<H: Handle> {
    objects: FxHashMap<u64, Owned<H>>,
    callbacks: vk::AllocationCallbacks<'static>,
}

impl<H: Handle> ObjectPool<H> {
    pub unsafe fn new(allocator: Allocator) -> ObjectPool<H> {
        let callbacks = allocator.cast::<vk::AllocationCallbacks>().as_ref().copied().unwrap_or_default();
        ObjectPool { objects: FxHashMap::default(), callbacks }
    }

    /// Gives each object a handle in `out`. If any fails, none stays, and all of `out` is null.
    pub fn allocate(&mut self, objects: impl Iterator<Item = VkResult<H::Object>>, out: &mut [H]) -> VkResult<()> {
        out.fill(H::from_raw(0));
        // SAFETY: the callbacks stay valid as long as the pool that they were given to.
        let owned = objects.map(|object| unsafe { Owned::<H>::new(object?, &self.callbacks) });
        for (object, place) in owned.collect::<VkResult<Vec<_>>>()?.into_iter().zip(out) {
            *place = object.handle();
            self.objects.insert(place.as_raw(), object);
        }
        Ok(())
    }

    /// The object is destroyed when the result is dropped. A null handle gives `None`.
    pub fn remove(&mut self, handle: H) -> Option<Owned<H>> {
        self.objects.remove(&handle.as_raw())
    }

    pub fn handles(&self) -> impl ExactSizeIterator<Item = H> {
        self.objects.values().map(Owned::handle)
    }

    pub fn clear(&mut self) {
        self.objects.clear();
    }
}
