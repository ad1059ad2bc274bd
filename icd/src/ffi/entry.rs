//! Tables of entry points, and the guard that stands between each and its caller.

use super::handle::{Allocator, allocator_of};
use ash::prelude::VkResult;
use ash::vk;
use std::panic::{self, AssertUnwindSafe};

/// Entry points that the same versions and extensions provide.
pub struct Group {
    /// Names such as `VK_VERSION_1_1` and `VK_KHR_bind_memory2`. An extension adds its vendor to each name.
    pub providers: &'static [&'static str],
    pub entry_points: &'static [EntryPoint],
}

pub struct EntryPoint {
    /// Without a vendor's suffix.
    pub name: &'static str,
    pub level: DispatchLevel,
    pub function: unsafe extern "system" fn(),
}

impl EntryPoint {
    /// `vkFoo` for `vkFooKHR`, `vkFooEXT` and `vkFoo`.
    pub const fn without_vendor(name: &str) -> &str {
        match name.as_bytes() {
            [.., b'K', b'H', b'R'] | [.., b'E', b'X', b'T'] => name.split_at(name.len() - 3).0,
            _ => name,
        }
    }
}

/// What an entry point is dispatched on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DispatchLevel {
    Global,
    Instance,
    PhysicalDevice,
    Device,
}

/// The type of an entry point's first parameter.
pub trait Dispatch: Sized {
    const LEVEL: DispatchLevel = DispatchLevel::Device;

    /// The allocator for children that are created without one.
    unsafe fn allocator<'a>(self) -> Allocator<'a> {
        std::ptr::null()
    }
}

impl<T> Dispatch for *const T {
    const LEVEL: DispatchLevel = DispatchLevel::Global;
}
impl<T> Dispatch for *mut T {
    const LEVEL: DispatchLevel = DispatchLevel::Global;
}

macro_rules! parents {
    ($($level:ident),*) => {$(
        impl Dispatch for vk::$level {
            const LEVEL: DispatchLevel = DispatchLevel::$level;

            unsafe fn allocator<'a>(self) -> Allocator<'a> {
                allocator_of(self)
            }
        }
    )*};
}

parents!(Instance, PhysicalDevice, Device);

impl Dispatch for vk::Queue {}
impl Dispatch for vk::CommandBuffer {}

/// What the body of an entry point may give, where C expects an `R`.
pub trait Outcome<R> {
    const PANICKED: R;
    fn into_raw(self) -> R;
}

macro_rules! outcomes {
    ($($body:ty => $raw:ty, $panicked:expr, $convert:expr;)*) => {$(
        impl Outcome<$raw> for $body {
            const PANICKED: $raw = $panicked;
            fn into_raw(self) -> $raw {
                $convert(self)
            }
        }
    )*};
}

outcomes! {
    () => (), (), std::convert::identity;
    vk::Result => (), (), |_| ();
    u32 => u32, 0, std::convert::identity;
    u64 => u64, 0, std::convert::identity;
    vk::PFN_vkVoidFunction => vk::PFN_vkVoidFunction, None, std::convert::identity;
    () => vk::Result, vk::Result::ERROR_UNKNOWN, |()| vk::Result::SUCCESS;
    vk::Result => vk::Result, vk::Result::ERROR_UNKNOWN, std::convert::identity;
    VkResult<()> => vk::Result, vk::Result::ERROR_UNKNOWN, |result: Self| result.err().unwrap_or_default();
    VkResult<vk::Result> => vk::Result, vk::Result::ERROR_UNKNOWN, |result: Self| result.unwrap_or_else(|code| code);
}

/// Runs the body of an entry point, and keeps a panic from reaching the program.
pub fn guard<R, O: Outcome<R>>(body: impl FnOnce() -> O) -> R {
    panic::catch_unwind(AssertUnwindSafe(body)).map_or(O::PANICKED, O::into_raw)
}

/// Makes a `&[Group]`. Each parameter has the type that Vulkan gives it, and each body is an unsafe context that runs
/// under [`guard`]. Bodies turn pointers and handles into references, and leave the work to ordinary functions.
///
/// Where the program passes null for a parameter that is named `allocator`, the body gets that of the device or the
/// instance instead, as Vulkan requires.
///
/// ```text
/// pub const ENTRY_POINTS: &[Group] = entry_points! {
///     VK_VERSION_1_1 | VK_KHR_maintenance1 {
///         PFN_vkTrimCommandPool(_device, pool, _flags) => pool.get_mut().trim();
///     }
/// };
/// ```
macro_rules! entry_points {
    ($($($provider:ident)|+ { $($pointer:ident $parameters:tt => $body:expr;)* })*) => {
        &[$($crate::ffi::Group {
            providers: &[$(stringify!($provider)),+],
            entry_points: &[$($crate::ffi::entry_points!(@one $pointer $parameters $body)),*],
        }),*]
    };
    (@inherit $parent:ident allocator $name:ident) => {
        let $name = if $name.is_null() { Dispatch::allocator($parent) } else { $name };
    };
    (@inherit $parent:ident $other:ident $name:ident) => {};
    (@one $pointer:ident ($first:ident $(, $rest:ident)*) $body:expr) => {{
        use $crate::ffi::{Dispatch, EntryPoint, Outcome, guard};

        // Each parameter lends its name to its type, which the unused function pointer determines.
        #[allow(non_camel_case_types, clippy::too_many_arguments)]
        const fn describe<Body: Copy + Fn($first $(, $rest)*) -> O, O: Outcome<R>, R, $first: Dispatch $(, $rest)*>(
            _: Option<unsafe extern "system" fn($first $(, $rest)*) -> R>,
            _: Body,
        ) -> EntryPoint {
            extern "system" fn call<Body: Fn($first $(, $rest)*) -> O, O: Outcome<R>, R, $first $(, $rest)*>(
                $first: $first $(, $rest: $rest)*
            ) -> R {
                // SAFETY: the closure captures nothing, as asserted below, so it has no bytes to get wrong.
                let body: Body = unsafe { std::mem::zeroed() };
                guard(|| body($first $(, $rest)*))
            }
            assert!(size_of::<Body>() == 0);
            let function = call::<Body, O, R, $first $(, $rest)*> as *const ();
            EntryPoint {
                name: EntryPoint::without_vendor(stringify!($pointer).split_at("PFN_".len()).1),
                level: <$first>::LEVEL,
                // SAFETY: the program casts it back to the type that it was checked against.
                function: unsafe { std::mem::transmute::<*const (), unsafe extern "system" fn()>(function) },
            }
        }
        #[allow(unused_unsafe, clippy::macro_metavars_in_unsafe, reason = "each body is unsafe code, or needs none")]
        // SAFETY: the program keeps Vulkan's rules of valid usage, which is the contract of this crate.
        describe(None::<$crate::headers::$pointer>, |$first $(, $rest)*| unsafe {
            $($crate::ffi::entry_points!(@inherit $first $rest $rest);)*
            $body
        })
    }};
}
pub(crate) use entry_points;
