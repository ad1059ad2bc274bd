//! Wayland surfaces, through the program's own connection and an event queue of ours.
//!
//! A compositor keeps a buffer for as long as it likes. So each frame is copied into a buffer that is free, and the
//! swapchain's images never wait for the compositor.

use super::shared_memory::SharedMemory;
use super::{Frame, Presenter, lost, rows};
use crate::ffi::VkResult;
use ash::vk;
use std::ffi::c_void;
use std::os::fd::{AsFd, AsRawFd};
use std::time::{Duration, Instant};
use wayland_client::backend::{Backend, ObjectId};
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_callback::WlCallback;
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_shm::{self, WlShm};
use wayland_client::protocol::wl_shm_pool::WlShmPool;
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle, delegate_noop};

/// The longest wait for the compositor. It asks a hidden window for no frames, and the program must still run.
const PATIENCE: Duration = Duration::from_millis(250);
const MAX_BUFFERS: usize = 4;

#[derive(Clone, Copy)]
pub struct Window {
    display: *mut c_void,
    surface: *mut c_void,
}

impl Window {
    /// The `wl_display` and the `wl_surface` outlive every use of the result.
    pub unsafe fn new(display: *mut c_void, surface: *mut c_void) -> Window {
        Window { display, surface }
    }
}

struct Buffer {
    proxy: WlBuffer,
    memory: SharedMemory,
    in_use: bool,
}

/// What the compositor's events change.
#[derive(Default)]
struct State {
    shm: Option<WlShm>,
    buffers: Vec<Buffer>,
    /// The compositor has yet to ask for the next frame.
    throttled: bool,
}

/// Attaches frames to a surface and commits them.
pub struct Committer {
    surface: WlSurface,
    format: wl_shm::Format,
    is_fifo: bool,
    state: State,
    events: EventQueue<State>,
}

impl Committer {
    pub fn new(window: Window, info: &vk::SwapchainCreateInfoKHR) -> VkResult<Committer> {
        // SAFETY: the promise made to `Window::new`.
        let (backend, surface) = unsafe {
            let backend = Backend::from_foreign_display(window.display.cast());
            (backend, ObjectId::from_ptr(WlSurface::interface(), window.surface.cast()))
        };
        let connection = Connection::from_backend(backend);
        let surface = surface.and_then(|id| WlSurface::from_id(&connection, id)).map_err(lost)?;
        let (mut events, mut state) = (connection.new_event_queue(), State::default());
        connection.display().get_registry(&events.handle(), ());
        events.roundtrip(&mut state).map_err(lost)?;
        let format = match info.composite_alpha {
            vk::CompositeAlphaFlagsKHR::PRE_MULTIPLIED => wl_shm::Format::Argb8888,
            _ => wl_shm::Format::Xrgb8888,
        };
        Ok(Committer { surface, format, is_fifo: info.present_mode == vk::PresentModeKHR::FIFO, state, events })
    }

    /// Handles events until `ready` holds, or patience runs out.
    fn wait(&mut self, ready: impl Fn(&State) -> bool) -> VkResult<()> {
        let start = Instant::now();
        loop {
            self.events.dispatch_pending(&mut self.state).map_err(lost)?;
            let Some(left) = PATIENCE.checked_sub(start.elapsed()).filter(|_| !ready(&self.state)) else {
                return Ok(());
            };
            let Some(reader) = self.events.prepare_read() else { continue };
            let mut socket = libc::pollfd { fd: reader.connection_fd().as_raw_fd(), events: libc::POLLIN, revents: 0 };
            // SAFETY: the array has the one element that is announced.
            if unsafe { libc::poll(&mut socket, 1, left.as_millis() as i32 + 1) } > 0 {
                reader.read().map_err(lost)?;
            }
        }
    }

    fn add_buffer(&mut self, frame: &Frame) -> VkResult<()> {
        let shm = self.state.shm.as_ref().ok_or_else(|| lost("the compositor has no wl_shm"))?;
        let ([width, height, _], stride) = (frame.extent.map(|size| size as i32), frame.row_bytes() as i32);
        let memory = SharedMemory::allocate((stride * height) as u64)?;
        let pool = shm.create_pool(memory.as_fd(), stride * height, &self.events.handle(), ());
        let proxy = pool.create_buffer(0, width, height, stride, self.format, &self.events.handle(), ());
        pool.destroy();
        self.state.buffers.push(Buffer { proxy, memory, in_use: false });
        Ok(())
    }
}

impl State {
    fn has_free_buffer(&self) -> bool {
        self.buffers.iter().any(|buffer| !buffer.in_use)
    }
}

impl Presenter for Committer {
    fn show(&mut self, frame: &Frame) -> VkResult<()> {
        self.wait(|state| !state.throttled && (state.has_free_buffer() || state.buffers.len() < MAX_BUFFERS))?;
        if !self.state.has_free_buffer() && self.state.buffers.len() < MAX_BUFFERS {
            self.add_buffer(frame)?;
        }
        // A compositor that holds every buffer misses this frame, but still gets the program's commit.
        if let Some(buffer) = self.state.buffers.iter_mut().find(|buffer| !buffer.in_use) {
            // The unused byte of an opaque pixel shows up as alpha in Weston's screenshots.
            let alpha = if self.format == wl_shm::Format::Xrgb8888 { 0xff00_0000_u32.to_le() } else { 0 };
            for (to, from) in buffer.memory.pixels_mut().chunks_mut(frame.extent[0] as usize).zip(rows(frame)) {
                to.iter_mut().zip(from).for_each(|(to, from)| *to = from | alpha);
            }
            buffer.in_use = true;
            self.surface.attach(Some(&buffer.proxy), 0, 0);
            self.surface.damage(0, 0, i32::MAX, i32::MAX);
        }
        if self.is_fifo && !self.state.throttled {
            self.state.throttled = true;
            self.surface.frame(&self.events.handle(), ());
        }
        self.surface.commit();
        self.events.roundtrip(&mut self.state).map(drop).map_err(lost)
    }
}

impl Drop for Committer {
    fn drop(&mut self) {
        self.state.buffers.iter().for_each(|buffer| buffer.proxy.destroy());
        _ = self.events.flush();
    }
}

impl Dispatch<WlRegistry, ()> for State {
    fn event(
        state: &mut State,
        registry: &WlRegistry,
        event: wl_registry::Event,
        _: &(),
        _: &Connection,
        queue: &QueueHandle<State>,
    ) {
        if let wl_registry::Event::Global { name, interface, .. } = event
            && interface == WlShm::interface().name
        {
            state.shm = Some(registry.bind(name, 1, queue, ()));
        }
    }
}

/// Its only event is the release.
impl Dispatch<WlBuffer, ()> for State {
    fn event(
        state: &mut State,
        proxy: &WlBuffer,
        _: <WlBuffer as Proxy>::Event,
        _: &(),
        _: &Connection,
        _: &QueueHandle<State>,
    ) {
        state.buffers.iter_mut().filter(|buffer| buffer.proxy == *proxy).for_each(|buffer| buffer.in_use = false);
    }
}

/// Its only event asks for the next frame.
impl Dispatch<WlCallback, ()> for State {
    fn event(
        state: &mut State,
        _: &WlCallback,
        _: <WlCallback as Proxy>::Event,
        _: &(),
        _: &Connection,
        _: &QueueHandle<State>,
    ) {
        state.throttled = false;
    }
}

delegate_noop!(State: ignore WlShm);
delegate_noop!(State: WlShmPool);
