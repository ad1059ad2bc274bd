//! Win32 windows.

// The calls to Win32 take handles, which it checks, and pointers to constants.
#![allow(clippy::undocumented_unsafe_blocks)]

use super::swapchain::{Surface, pattern};
use ash::khr;
use scoria_cts::*;
use std::ptr::{null, null_mut};
use windows_sys::Win32::Foundation::HWND;
use windows_sys::Win32::Graphics::Gdi::{GetDC, GetPixel, ReleaseDC};
use windows_sys::Win32::UI::WindowsAndMessaging::*;

/// Rows this long are padded in the driver's images.
const WIDTH: u32 = 300;
const HEIGHT: u32 = 70;

/// One without a frame, so all of it is its client area.
struct Window(HWND);

impl Window {
    fn open(top: i32) -> Window {
        let class = windows_sys::w!("Static");
        let style = WS_POPUP | WS_VISIBLE;
        let [width, height] = [WIDTH as i32, HEIGHT as i32];
        let none = null_mut();
        let window = unsafe {
            CreateWindowExW(WS_EX_TOPMOST, class, null(), style, 0, top, width, height, none, none, none, null())
        };
        assert!(!window.is_null(), "there is no desktop");
        Window(window)
    }

    fn surface<'a>(&self, gpu: &'a Gpu) -> Surface<'a> {
        let api = khr::win32_surface::Instance::new(&gpu.instance.entry, &gpu.instance);
        let info = vk::Win32SurfaceCreateInfoKHR::default().hwnd(self.0 as vk::HWND);
        assert!(unsafe { api.get_physical_device_win32_presentation_support(gpu.instance.physical, 0) });
        Surface::new(gpu, unsafe { api.create_win32_surface(&info, None) })
    }

    fn shows(&self, width: u32, height: u32, frame: u8) -> bool {
        let context = unsafe { GetDC(self.0) };
        let shown = |index: u32| unsafe { GetPixel(context, (index % width) as i32, (index / width) as i32) };
        let expected = pattern(width, height, frame).into_iter();
        let expected = expected.map(|[blue, green, red, _]| u32::from_le_bytes([red, green, blue, 0]));
        let agrees = (0..width * height).map(shown).eq(expected);
        unsafe { ReleaseDC(self.0, context) };
        agrees
    }
}

#[test]
fn frames_reach_the_window_before_and_after_a_resize() {
    let gpu = Gpu::new();
    let window = Window::open(0);
    let surface = window.surface(&gpu);
    let old = surface.swapchain(&surface.swapchain_info(WIDTH, HEIGHT));
    for frame in 0..4 {
        assert_eq!(old.show(frame), Ok(false));
    }
    assert!(window.shows(WIDTH, HEIGHT, 3));
    assert_ne!(unsafe { MoveWindow(window.0, 0, 0, 33, 150, 0) }, 0);
    assert_eq!(old.show(4), Ok(true));
    assert_eq!(surface.capabilities().unwrap().current_extent, vk::Extent2D { width: 33, height: 150 });
    let new = surface.swapchain(&surface.swapchain_info(33, 150).old_swapchain(old.handle));
    drop(old);
    assert_eq!(new.show(5), Ok(false));
    assert!(window.shows(33, 150, 5));
}

#[test]
fn a_closed_window_loses_the_surface() {
    let gpu = Gpu::new();
    let window = Window::open(200);
    let surface = window.surface(&gpu);
    let swapchain = surface.swapchain(&surface.swapchain_info(WIDTH, HEIGHT));
    assert_ne!(unsafe { DestroyWindow(window.0) }, 0);
    assert_eq!(swapchain.acquire(0), Err(vk::Result::ERROR_SURFACE_LOST_KHR));
    assert!(surface.is_lost());
}
