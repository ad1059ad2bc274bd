//! xcb and Xlib windows on Xvfb.

use std::ffi::{CString, c_char, c_void};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use super::process::Process;
use super::swapchain::{Surface, pattern};
use ash::khr;
use ash::vk::Handle;
use scoria_cts::*;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConfigureWindowAux, ConnectionExt, ImageFormat, WindowClass};
use x11rb::xcb_ffi::XCBConnection;

/// Rows this long are padded in the driver's images.
const WIDTH: u32 = 300;
const HEIGHT: u32 = 70;
const LOST: vk::Result = vk::Result::ERROR_SURFACE_LOST_KHR;

/// A window on a server of its own.
struct Window {
    id: u32,
    connection: XCBConnection,
    display: CString,
    server: Option<Process>,
}

impl Window {
    fn open(server_options: &[&str]) -> Window {
        Window::with_depth(24, server_options)
    }

    fn with_depth(depth: u8, server_options: &[&str]) -> Window {
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-nolisten", "tcp", "-extension", "GLX"]);
        command.args(["-screen", "0", &format!("400x200x{depth}")]);
        let mut server =
            Process(command.args(server_options).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().expect("Xvfb did not start");
        let display = CString::new(format!(":{}", number.unwrap())).unwrap();
        let (connection, _) = XCBConnection::connect(Some(&display)).unwrap();
        let id = connection.generate_id().unwrap();
        let root = connection.setup().roots[0].root;
        let width = WIDTH as u16;
        let height = HEIGHT as u16;
        let class = WindowClass::INPUT_OUTPUT;
        connection.create_window(0, id, root, 0, 0, width, height, 0, class, 0, &Default::default()).unwrap();
        connection.map_window(id).unwrap().check().unwrap();
        Window { id, connection, display, server: Some(server) }
    }

    fn surface<'a>(&'a self, gpu: &'a Gpu) -> Surface<'a> {
        let info = vk::XcbSurfaceCreateInfoKHR::default().connection(self.connection.get_raw_xcb_connection());
        let api = khr::xcb_surface::Instance::new(&gpu.instance.entry, &gpu.instance);
        // SAFETY: the surface borrows the connection.
        Surface::new(gpu, unsafe { api.create_xcb_surface(&info.window(self.id), None) })
    }

    fn shows(&self, width: u32, height: u32, frame: u8) -> bool {
        let request = self.connection.get_image(ImageFormat::Z_PIXMAP, self.id, 0, 0, width as u16, height as u16, !0);
        let pixels = request.unwrap().reply().unwrap().data;
        pixels.chunks(4).map(|pixel| &pixel[..3]).eq(pattern(width, height, frame).iter().map(|pixel| &pixel[..3]))
    }

    fn server_maps_our_memory(&self) -> bool {
        let server = self.server.as_ref().unwrap().0.id();
        std::fs::read_to_string(format!("/proc/{server}/maps")).unwrap().contains("scoria-swapchain")
    }
}

#[test]
fn frames_reach_the_window_with_and_without_shared_memory() {
    let gpu = Gpu::new();
    for (options, shares) in [(&[][..], true), (&["-extension", "MIT-SHM"], false)] {
        let window = Window::open(options);
        let surface = window.surface(&gpu);
        let swapchain = surface.swapchain(&surface.swapchain_info(WIDTH, HEIGHT));
        for frame in 0..5 {
            assert_eq!(swapchain.show(frame), Ok(false));
            assert!(window.shows(WIDTH, HEIGHT, frame));
        }
        assert_eq!(window.server_maps_our_memory(), shares);
        drop(swapchain);
        assert!(window.shows(WIDTH, HEIGHT, 4) && !window.server_maps_our_memory());
    }
}

#[test]
fn frames_reach_the_window_through_xlib() {
    let gpu = Gpu::new();
    let window = Window::open(&[]);
    let api = khr::xlib_surface::Instance::new(&gpu.instance.entry, &gpu.instance);
    // SAFETY: these are the signatures of Xlib's functions, and the display is closed after the surface is destroyed.
    unsafe {
        let xlib = libloading::Library::new("libX11.so.6").unwrap();
        let open = xlib.get::<unsafe extern "C" fn(*const c_char) -> *mut c_void>(b"XOpenDisplay").unwrap();
        let close = xlib.get::<unsafe extern "C" fn(*mut c_void) -> i32>(b"XCloseDisplay").unwrap();
        let display = open(window.display.as_ptr());
        let visual = window.connection.setup().roots[0].root_visual;
        assert!(api.get_physical_device_xlib_presentation_support(gpu.instance.physical, 0, display, visual));
        let info = vk::XlibSurfaceCreateInfoKHR::default().dpy(display).window(window.id.into());
        let surface = Surface::new(&gpu, api.create_xlib_surface(&info, None));
        assert_eq!(surface.swapchain(&surface.swapchain_info(WIDTH, HEIGHT)).show(9), Ok(false));
        drop(surface);
        close(display);
    }
    assert!(window.shows(WIDTH, HEIGHT, 9));
}

#[test]
fn a_resize_makes_the_swapchain_suboptimal_until_it_is_replaced() {
    let gpu = Gpu::new();
    let window = Window::open(&[]);
    let surface = window.surface(&gpu);
    let old = surface.swapchain(&surface.swapchain_info(WIDTH, HEIGHT));
    window.connection.configure_window(window.id, &ConfigureWindowAux::new().width(33).height(150)).unwrap();
    assert_eq!(old.show(1), Ok(true));
    assert_eq!(surface.capabilities().unwrap().current_extent, vk::Extent2D { width: 33, height: 150 });
    let new = surface.swapchain(&surface.swapchain_info(33, 150).old_swapchain(old.handle));
    drop(old);
    assert_eq!(new.show(2), Ok(false));
    assert!(window.shows(33, 150, 2));
}

#[test]
fn a_closed_window_loses_the_surface_and_sends_the_program_no_error() {
    let gpu = Gpu::new();
    let window = Window::open(&[]);
    let surface = window.surface(&gpu);
    let swapchain = surface.swapchain(&surface.swapchain_info(WIDTH, HEIGHT));
    let (index, _) = swapchain.acquire(0).unwrap();
    window.connection.destroy_window(window.id).unwrap().check().unwrap();
    // A present is asynchronous, so the loss may show only in the next call.
    assert!(matches!(swapchain.present(index), Ok(false) | Err(LOST)));
    assert_eq!(swapchain.acquire(0), Err(LOST));
    drop(swapchain);
    assert!(surface.is_lost());
    assert!(window.connection.poll_for_event().unwrap().is_none());
}

#[test]
fn a_lost_server_loses_the_surface() {
    let gpu = Gpu::new();
    let mut window = Window::open(&[]);
    let server = window.server.take();
    let surface = window.surface(&gpu);
    let swapchain = surface.swapchain(&surface.swapchain_info(WIDTH, HEIGHT));
    assert_eq!(swapchain.show(0), Ok(false));
    drop(server);
    assert_eq!(swapchain.show(1), Err(LOST));
    assert!(surface.is_lost());
}

#[test]
fn windows_of_depth_16_and_30_get_the_nearest_colours() {
    // An odd width pads the rows of 16-bit pixels.
    const ODD_WIDTH: u32 = 255;
    let gpu = Gpu::new();
    for (depth, pixel_bytes, channel_bits) in [(16, 2, [5, 6, 5]), (30, 4, [10; 3])] {
        let window = Window::with_depth(depth, &[]);
        window.connection.configure_window(window.id, &ConfigureWindowAux::new().width(ODD_WIDTH)).unwrap();
        let surface = window.surface(&gpu);
        assert_eq!(surface.swapchain(&surface.swapchain_info(ODD_WIDTH, HEIGHT)).show(200), Ok(false));
        let [width, height] = [ODD_WIDTH as u16, HEIGHT as u16];
        let request = window.connection.get_image(ImageFormat::Z_PIXMAP, window.id, 0, 0, width, height, !0);
        let data = request.unwrap().reply().unwrap().data;
        let rows = data.chunks(data.len() / HEIGHT as usize);
        let pixels = rows.flat_map(|row| row.chunks(pixel_bytes).take(ODD_WIDTH as usize));
        for (pixel, color) in pixels.zip(pattern(ODD_WIDTH, HEIGHT, 200)) {
            let mut bits = pixel.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
            for (width, value) in channel_bits.into_iter().zip(color) {
                let brightest = (1 << width) - 1;
                assert_eq!(bits & brightest, (f64::from(value) / 255.0 * f64::from(brightest)).round() as u32);
                bits >>= width;
            }
        }
    }
}

#[test]
fn a_surface_that_the_loader_made_is_read_as_the_loaders() {
    /// `VkIcdSurfaceXcb` of `vk_icd.h`.
    #[repr(C)]
    struct Record {
        platform: u32,
        connection: *mut c_void,
        window: u32,
    }
    const XCB: u32 = 3;
    const DISPLAY: u32 = 8;
    let window = Window::open(&[]);
    let connection = window.connection.get_raw_xcb_connection();
    let records = [XCB, DISPLAY].map(|platform| Record { platform, connection, window: window.id });
    let [ours, foreign] = records.each_ref().map(|record| vk::SurfaceKHR::from_raw(std::ptr::from_ref(record) as u64));
    let driver = load_driver();
    let extensions = [khr::surface::NAME.as_ptr()];
    // SAFETY: the records outlive the calls, as the loader's do.
    unsafe {
        let info = vk::InstanceCreateInfo::default().enabled_extension_names(&extensions);
        let instance = driver.create_instance(&info, None).unwrap();
        let physical = instance.enumerate_physical_devices().unwrap()[0];
        let api = khr::surface::Instance::new(&driver, &instance);
        let support = [ours, foreign].map(|surface| api.get_physical_device_surface_support(physical, 0, surface));
        assert_eq!(support, [Ok(true), Ok(false)]);
        let capabilities = api.get_physical_device_surface_capabilities(physical, ours).unwrap();
        assert_eq!(capabilities.current_extent, vk::Extent2D { width: WIDTH, height: HEIGHT });
        assert_eq!(api.get_physical_device_surface_formats(physical, foreign), Err(LOST));
        instance.destroy_instance(None);
    }
}
