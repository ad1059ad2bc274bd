//! Surfaces and swapchains, against display servers that the tests start.

mod headless;
#[cfg(unix)]
mod process;
mod swapchain;
#[cfg(unix)]
mod wayland;
#[cfg(windows)]
mod win32;
#[cfg(unix)]
mod x11;
