//! All that the driver and its command ask of the operating system. No other crate that ships names `libc` or Win32.
//!
//! Each system has a module with the same items, and with those that only its own window systems need. Nothing assumes
//! a page size, or that code is written at the address where it runs.

mod clock;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(windows)]
mod windows;

pub use clock::{HostClock, HostTime};
#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(windows)]
pub use windows::*;

pub fn monotonic_nanoseconds() -> u64 {
    host_time().nanoseconds
}

/// The cores that this process may use, given its affinity and its container's quota.
pub fn core_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A function that returns `number`.
    fn returning(number: u16) -> Vec<u8> {
        if cfg!(target_arch = "aarch64") {
            [0x5280_0000 | u32::from(number) << 5, 0xd65f_03c0].map(u32::to_le_bytes).concat()
        } else {
            [&[0xb8][..], &u32::from(number).to_le_bytes(), &[0xc3]].concat()
        }
    }

    #[test]
    fn code_comes_and_goes_beside_code_that_runs() {
        for region in [CodeRegion::reserve(1 << 16).unwrap(), CodeRegion::reserve_for_profiling(1 << 16).unwrap()] {
            // SAFETY: the code is a whole function, and has a place of its own.
            let place = |offset, number| unsafe {
                std::mem::transmute::<*const u8, extern "C" fn() -> u32>(region.write(offset, &returning(number)))
            };
            let first = place(0, 7);
            std::thread::scope(|scope| {
                scope.spawn(|| (0..100_000).for_each(|_| assert_eq!(first(), 7)));
                let mut offset = 64;
                for number in 1..1000 {
                    assert_eq!(place(offset, number)(), number.into());
                    // SAFETY: that code is not called again.
                    offset += if unsafe { region.retire(offset..offset + 64) } { 0 } else { 64 };
                }
            });
        }
    }

    #[test]
    fn discarding_zeroes_exactly_its_range() {
        let bytes = 4 * page_size();
        for range in [page_size()..3 * page_size(), 100..2 * page_size() + 7] {
            let pages = Pages::allocate(bytes).unwrap();
            // SAFETY: the pages are this test's alone.
            let contents = unsafe {
                pages.as_ptr().write_bytes(1, bytes);
                pages.discard(range.clone());
                std::slice::from_raw_parts(pages.as_ptr(), bytes)
            };
            assert!(contents.iter().enumerate().all(|(index, &byte)| (byte == 0) == range.contains(&index)));
        }
    }
}
