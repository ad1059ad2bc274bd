//! Wayland surfaces on Weston's headless back end.

use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{self, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use super::process::Process;
use super::swapchain::Surface;
use ash::khr;
use scoria_cts::*;
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::{wl_compositor::WlCompositor, wl_registry, wl_surface::WlSurface};
use wayland_client::{Connection, Dispatch, Proxy, QueueHandle, delegate_noop};

const SOCKET: &str = "wayland-test";

struct Weston {
    /// Not in the build directory, since the path of a socket must be short.
    directory: PathBuf,
    process: Option<Process>,
}

fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(100));
    }
}

impl Weston {
    fn start(name: &str) -> Weston {
        let mut weston =
            Weston { directory: env::temp_dir().join(format!("scoria-{}-{name}", process::id())), process: None };
        fs::create_dir(&weston.directory).unwrap();
        let mut command = weston.command("weston");
        command.args(["--backend=headless-backend.so", "--use-pixman", "--no-config"]);
        // The debug protocol allows screenshots.
        command.args(["--width=300", "--height=300", "--debug", &format!("--socket={SOCKET}")]);
        weston.process = Some(Process(command.env_remove("WAYLAND_DISPLAY").spawn().unwrap()));
        weston.connect();
        weston
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("XDG_RUNTIME_DIR", &self.directory).env("WAYLAND_DISPLAY", SOCKET).stderr(Stdio::null());
        command
    }

    fn connect(&self) -> Connection {
        Connection::from_socket(eventually("Weston", || UnixStream::connect(self.directory.join(SOCKET)).ok())).unwrap()
    }

    /// Runs `body` while the compositor is stopped.
    fn while_stopped<T>(&self, body: impl FnOnce() -> T) -> T {
        let id = self.process.as_ref().unwrap().0.id() as i32;
        // SAFETY: the process has not been waited for, so the ID is still its own.
        let send = |signal| assert_eq!(unsafe { libc::kill(id, signal) }, 0);
        send(libc::SIGSTOP);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(body));
        send(libc::SIGCONT);
        outcome.unwrap()
    }

    /// The red, green and blue of each pixel.
    fn screenshot(&self) -> Vec<[u8; 3]> {
        let directory = scratch_dir("screenshot");
        let mut command = self.command("weston-screenshooter");
        assert!(command.current_dir(&directory).env("XDG_PICTURES_DIR", &directory).status().unwrap().success());
        let file = fs::File::open(fs::read_dir(directory).unwrap().next().unwrap().unwrap().path()).unwrap();
        let mut reader = png::Decoder::new(BufReader::new(file)).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let channels = reader.next_frame(&mut bytes).unwrap().color_type.samples();
        bytes.chunks(channels).map(|pixel| *pixel.first_chunk().unwrap()).collect()
    }
}

impl Drop for Weston {
    fn drop(&mut self) {
        self.process = None;
        fs::remove_dir_all(&self.directory).unwrap();
    }
}

struct Client;

delegate_noop!(Client: WlCompositor);
delegate_noop!(Client: ignore WlSurface);

impl Dispatch<wl_registry::WlRegistry, GlobalListContents> for Client {
    fn event(
        _: &mut Self,
        _: &wl_registry::WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

/// A surface without a role, which the compositor treats as a hidden window.
fn hidden_surface<'a>(gpu: &'a Gpu, connection: &'a Connection) -> Surface<'a> {
    let (globals, events) = registry_queue_init::<Client>(connection).unwrap();
    let compositor: WlCompositor = globals.bind(&events.handle(), 1..=4, ()).unwrap();
    let info = vk::WaylandSurfaceCreateInfoKHR::default()
        .display(connection.backend().display_ptr().cast())
        .surface(compositor.create_surface(&events.handle(), ()).id().as_ptr().cast());
    let api = khr::wayland_surface::Instance::new(&gpu.instance.entry, &gpu.instance);
    // SAFETY: the surface borrows the connection, which owns the `wl_surface`.
    Surface::new(gpu, unsafe { api.create_wayland_surface(&info, None) })
}

#[test]
fn vkcube_appears_on_the_screen_and_turns() {
    let weston = Weston::start("vkcube");
    let mut vkcube = weston.command("vkcube-wayland");
    vkcube.args(["--width", "200", "--height", "200"]);
    let _vkcube =
        Process(vkcube.env("VK_DRIVER_FILES", manifest()).env("VK_ICD_FILENAMES", manifest()).spawn().unwrap());
    // vkcube draws a cube that has a cyan logo, on a background of 20% grey. Its versions differ in choosing sRGB.
    let picture = || {
        let pixels = weston.screenshot();
        let has_logo = pixels.iter().any(|&[red, green, blue]| green.min(blue).saturating_sub(red) > 30);
        let background = pixels.iter().filter(|pixel| [[51; 3], [124; 3]].contains(pixel)).count();
        (has_logo && background > 20_000).then_some(pixels)
    };
    let first = eventually("the cube", picture);
    eventually("it to turn", || {
        picture().filter(|next| next.iter().zip(&first).filter(|(a, b)| a != b).count() > 1000)
    });
}

#[test]
fn a_hidden_surface_keeps_taking_frames_of_any_size() {
    let gpu = Gpu::new();
    let weston = Weston::start("hidden");
    let connection = weston.connect();
    let surface = hidden_surface(&gpu, &connection);
    for (mode, width, frames) in [(vk::PresentModeKHR::MAILBOX, 300, 12), (vk::PresentModeKHR::FIFO, 7, 3)] {
        let swapchain = surface.swapchain(&surface.swapchain_info(width, 20).present_mode(mode));
        (0..frames).for_each(|frame| assert_eq!(swapchain.show(frame), Ok(false)));
    }
    connection.roundtrip().expect("the compositor saw a protocol error");
}

#[test]
fn a_lost_compositor_loses_the_surface() {
    let gpu = Gpu::new();
    let weston = Weston::start("lost");
    let connection = weston.connect();
    let surface = hidden_surface(&gpu, &connection);
    let swapchain = surface.swapchain(&surface.swapchain_info(16, 16));
    assert_eq!(swapchain.show(0), Ok(false));
    drop(weston);
    assert_eq!(swapchain.show(1), Err(vk::Result::ERROR_SURFACE_LOST_KHR));
    assert_eq!(swapchain.acquire(0), Err(vk::Result::ERROR_SURFACE_LOST_KHR));
    assert!(surface.is_lost());
}

#[test]
fn a_stopped_compositor_holds_up_no_call_for_ever() {
    let gpu = Gpu::new();
    let weston = Weston::start("stopped");
    let connection = weston.connect();
    let surface = hidden_surface(&gpu, &connection);
    let old = surface.swapchain(&surface.swapchain_info(16, 16));
    let new = weston.while_stopped(|| {
        (0..2).for_each(|frame| assert_eq!(old.show(frame), Ok(false)));
        let new = surface.swapchain(&surface.swapchain_info(8, 8).old_swapchain(old.handle));
        drop(old);
        assert_eq!(new.show(2), Ok(false));
        new
    });
    assert_eq!(new.show(3), Ok(false));
    connection.roundtrip().expect("the compositor saw a protocol error");
}

#[test]
fn a_present_returns_before_the_host_lets_its_frame_be_drawn() {
    let gpu = Gpu::unvalidated();
    let weston = Weston::start("later");
    let connection = weston.connect();
    let surface = hidden_surface(&gpu, &connection);
    let swapchain = surface.swapchain(&surface.swapchain_info(16, 16).min_image_count(2));
    let indices = [(); 2].map(|()| swapchain.acquire(0).unwrap().0);
    let gate = crate::api::sync::timeline(&gpu, 0);
    let drawn = [gpu.semaphore()];
    let waits = crate::api::sync::at(gate, 1);
    let signals = crate::api::sync::at(drawn[0], 0);
    let draw = vk::SubmitInfo2::default().wait_semaphore_infos(&waits).signal_semaphore_infos(&signals);
    let swapchains = [swapchain.handle];
    let info = vk::PresentInfoKHR::default().wait_semaphores(&drawn).swapchains(&swapchains);
    // SAFETY: the image is acquired, and the queue is locked for each call.
    unsafe {
        gpu.queue_submit2(*gpu.queue(), &[draw], vk::Fence::null()).unwrap();
        assert_eq!(swapchain.api.queue_present(*gpu.queue(), &info.image_indices(&indices[..1])), Ok(false));
        assert_eq!(swapchain.acquire(0), Err(vk::Result::NOT_READY));
        gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(gate).value(1)).unwrap();
    }
    assert_eq!(swapchain.acquire(u64::MAX), Ok((indices[0], false)));
}
