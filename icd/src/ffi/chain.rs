//! `pNext` chains.

use ash::vk::{self, TaggedStructure};
use std::ffi::c_void;

/// Each structure of the chain that starts at `next`.
pub unsafe fn chain_mut<'a>(next: *mut c_void) -> impl Iterator<Item = *mut vk::BaseOutStructure<'a>> {
    let present = |link: *mut vk::BaseOutStructure<'a>| (!link.is_null()).then_some(link);
    std::iter::successors(present(next.cast()), move |&link| present((*link).p_next))
}

unsafe fn locate<T: TaggedStructure>(next: *mut c_void) -> Option<*mut T> {
    chain_mut(next).find(|&link| (*link).s_type == T::STRUCTURE_TYPE).map(<*mut _>::cast)
}

/// The `T` in the chain that starts at `next`.
pub unsafe fn find<'a, T: TaggedStructure>(next: *const c_void) -> Option<&'a T> {
    locate::<T>(next.cast_mut()).map(|link| &*link)
}

/// The `T` in the output chain that starts at `next`.
pub unsafe fn find_mut<'a, T: TaggedStructure>(next: *mut c_void) -> Option<&'a mut T> {
    locate::<T>(next).map(|link| &mut *link)
}
