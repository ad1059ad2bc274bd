//! Arrays that arrive as a pointer and a count.

use ash::vk;

/// Empty if the pointer is null.
pub unsafe fn slice<'a, T>(items: *const T, count: u32) -> &'a [T] {
    if items.is_null() || count == 0 { &[] } else { std::slice::from_raw_parts(items, count as usize) }
}

/// Empty if the pointer is null.
pub unsafe fn slice_mut<'a, T>(items: *mut T, count: u32) -> &'a mut [T] {
    if items.is_null() || count == 0 { &mut [] } else { std::slice::from_raw_parts_mut(items, count as usize) }
}

/// Answers either call of Vulkan's two-call idiom.
pub unsafe fn enumerate<T>(items: impl IntoIterator<Item = T>, count: *mut u32, out: *mut T) -> vk::Result {
    enumerate_into(items, count, out, |place, item| *place = item)
}

/// As [`enumerate`], for structures whose `sType` and `pNext` must be kept.
pub unsafe fn enumerate_into<T, Out>(
    items: impl IntoIterator<Item = T>,
    count: *mut u32,
    out: *mut Out,
    mut write: impl FnMut(&mut Out, T),
) -> vk::Result {
    let mut items = items.into_iter();
    if out.is_null() {
        *count = items.count() as u32;
        return vk::Result::SUCCESS;
    }
    let room = std::mem::take(&mut *count);
    for (place, item) in slice_mut(out, room).iter_mut().zip(&mut items) {
        write(place, item);
        *count += 1;
    }
    if items.next().is_some() { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
}
