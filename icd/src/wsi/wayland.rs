//! Wayland surfaces, through the program's own connection and an event queue of ours.
//!
//! A compositor keeps a buffer for as long as it likes. So each frame is copied into a buffer that is free, and the
//! swapchain's images never wait for the compositor.

use super::presenter::{Frame, Presenter, Window, lost, rows};
use super::shared_memory::SharedMemory;
use crate::ffi::VkResult;
use ash::vk;
use std::ffi::c_void;
use std::io::ErrorKind;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::time::{Duration, Instant};
use wayland_client::backend::{Backend, ObjectId, WaylandError};
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_callback::WlCallback;
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_shm::{self, WlShm};
use wayland_client::protocol::wl_shm_pool::WlShmPool;
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle, delegate_noop};
use wayland_sys::client::{is_lib_available, wayland_client_handle};

/// The longest wait for the compositor. It may be stopped, and it asks a hidden window for no frames, but the program
/// must still run.
const TIMEOUT: Duration = Duration::from_millis(250);
const MAX_BUFFERS: usize = 4;

#[derive(Clone, Copy)]
struct WaylandWindow {
    display: *mut c_void,
    surface: *mut c_void,
}

// SAFETY: libwayland's objects may be used on any thread.
unsafe impl Send for WaylandWindow {}
// SAFETY: likewise.
unsafe impl Sync for WaylandWindow {}

/// The `wl_display` and the `wl_surface` outlive every use of the result.
pub unsafe fn window(display: *mut c_void, surface: *mut c_void) -> Arc<dyn Window> {
    Arc::new(WaylandWindow { display, surface })
}

impl Window for WaylandWindow {
    fn extent(&self) -> VkResult<Option<vk::Extent2D>> {
        self.check().map(|()| None)
    }

    fn presenter(&self, info: &vk::SwapchainCreateInfoKHR, _: &SharedMemory) -> VkResult<Box<dyn Presenter>> {
        Ok(Box::new(Committer::new(*self, info)?))
    }

    fn is_paced(&self) -> bool {
        true
    }
}

impl WaylandWindow {
    /// Fails if the connection has broken.
    fn check(&self) -> VkResult<()> {
        if !is_lib_available() {
            return Err(lost("libwayland-client cannot be loaded"));
        }
        let library = wayland_client_handle();
        let display = self.display.cast();
        // SAFETY: by the promise made to `window` the display is alive, and with it its socket.
        let is_broken = unsafe {
            (library.wl_display_get_error)(display) != 0
                || scoria_os::is_hung_up(BorrowedFd::borrow_raw((library.wl_display_get_fd)(display)))
        };
        if is_broken { Err(lost("the connection to the compositor is broken")) } else { Ok(()) }
    }
}

struct ShmBuffer {
    proxy: WlBuffer,
    memory: SharedMemory,
    in_use: bool,
}

/// What the compositor's events change.
#[derive(Default)]
struct CompositorState {
    shm: Option<WlShm>,
    buffers: Vec<ShmBuffer>,
    /// The compositor has yet to ask for the next frame.
    awaits_frame: bool,
    /// The compositor has yet to confirm that it has handled our last requests.
    awaits_sync: bool,
}

/// What a `wl_callback` answers.
enum Callback {
    Frame,
    Sync,
}

/// Attaches frames to a surface and commits them.
struct Committer {
    connection: Connection,
    surface: WlSurface,
    format: wl_shm::Format,
    is_fifo: bool,
    state: CompositorState,
    events: EventQueue<CompositorState>,
}

impl Committer {
    fn new(window: WaylandWindow, info: &vk::SwapchainCreateInfoKHR) -> VkResult<Committer> {
        window.check()?;
        // SAFETY: the promise made to `Window::new`.
        let (backend, surface) = unsafe {
            let backend = Backend::from_foreign_display(window.display.cast());
            (backend, ObjectId::from_ptr(WlSurface::interface(), window.surface.cast()))
        };
        let connection = Connection::from_backend(backend);
        let surface = surface.and_then(|id| WlSurface::from_id(&connection, id)).map_err(lost)?;
        let events = connection.new_event_queue();
        connection.display().get_registry(&events.handle(), ());
        let format = match info.composite_alpha {
            vk::CompositeAlphaFlagsKHR::PRE_MULTIPLIED => wl_shm::Format::Argb8888,
            _ => wl_shm::Format::Xrgb8888,
        };
        let is_fifo = info.present_mode == vk::PresentModeKHR::FIFO;
        let mut committer =
            Committer { connection, surface, format, is_fifo, state: CompositorState::default(), events };
        committer.round_trip()?;
        Ok(committer)
    }

    /// Sends our requests, and waits for at most [`TIMEOUT`] until the compositor has handled them.
    fn round_trip(&mut self) -> VkResult<()> {
        self.state.awaits_sync = true;
        self.connection.display().sync(&self.events.handle(), Callback::Sync);
        self.wait(|state| !state.awaits_sync)
    }

    /// Handles events until `ready` holds, for at most [`TIMEOUT`].
    fn wait(&mut self, ready: impl Fn(&CompositorState) -> bool) -> VkResult<()> {
        let start = Instant::now();
        loop {
            unless_broken(self.events.flush())?;
            self.events.dispatch_pending(&mut self.state).map_err(lost)?;
            let Some(left) = TIMEOUT.checked_sub(start.elapsed()).filter(|_| !ready(&self.state)) else {
                return Ok(());
            };
            let Some(reader) = self.events.prepare_read() else { continue };
            if scoria_os::wait_until_readable(reader.connection_fd(), left) {
                unless_broken(reader.read())?;
            }
        }
    }

    fn add_buffer(&mut self, frame: &Frame) -> VkResult<()> {
        let shm = self.state.shm.as_ref().ok_or_else(|| lost("the compositor has no wl_shm"))?;
        let [width, height, _] = frame.extent.map(|size| size as i32);
        let stride = frame.row_bytes() as i32;
        let memory = SharedMemory::allocate((stride * height) as u64)?;
        let pool = shm.create_pool(memory.as_fd(), stride * height, &self.events.handle(), ());
        let proxy = pool.create_buffer(0, width, height, stride, self.format, &self.events.handle(), ());
        pool.destroy();
        self.state.buffers.push(ShmBuffer { proxy, memory, in_use: false });
        Ok(())
    }
}

/// A socket that is full or empty for now is not broken.
fn unless_broken<T>(result: Result<T, WaylandError>) -> VkResult<()> {
    match result {
        Err(WaylandError::Io(error)) if error.kind() == ErrorKind::WouldBlock => Ok(()),
        _ => result.map(drop).map_err(lost),
    }
}

impl CompositorState {
    fn has_free_buffer(&self) -> bool {
        self.buffers.iter().any(|buffer| !buffer.in_use)
    }
}

impl Presenter for Committer {
    fn show(&mut self, frame: &Frame) -> VkResult<()> {
        let has_room = |state: &CompositorState| state.has_free_buffer() || state.buffers.len() < MAX_BUFFERS;
        self.wait(|state| !state.awaits_sync && !state.awaits_frame && has_room(state))?;
        // A compositor that has stopped reading misses this frame. More requests would only fill the socket, and
        // libwayland breaks the program's connection when that happens.
        if self.state.awaits_sync {
            return Ok(());
        }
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
        if self.is_fifo && !self.state.awaits_frame {
            self.state.awaits_frame = true;
            self.surface.frame(&self.events.handle(), Callback::Frame);
        }
        self.surface.commit();
        self.round_trip()
    }
}

impl Drop for Committer {
    fn drop(&mut self) {
        self.state.buffers.iter().for_each(|buffer| buffer.proxy.destroy());
        _ = self.events.flush();
    }
}

impl Dispatch<WlRegistry, ()> for CompositorState {
    fn event(
        state: &mut CompositorState,
        registry: &WlRegistry,
        event: wl_registry::Event,
        _: &(),
        _: &Connection,
        queue: &QueueHandle<CompositorState>,
    ) {
        if let wl_registry::Event::Global { name, interface, .. } = event
            && interface == WlShm::interface().name
        {
            state.shm = Some(registry.bind(name, 1, queue, ()));
        }
    }
}

/// Its only event is the release.
impl Dispatch<WlBuffer, ()> for CompositorState {
    fn event(
        state: &mut CompositorState,
        proxy: &WlBuffer,
        _: <WlBuffer as Proxy>::Event,
        _: &(),
        _: &Connection,
        _: &QueueHandle<CompositorState>,
    ) {
        state.buffers.iter_mut().filter(|buffer| buffer.proxy == *proxy).for_each(|buffer| buffer.in_use = false);
    }
}

/// Its only event is the answer.
impl Dispatch<WlCallback, Callback> for CompositorState {
    fn event(
        state: &mut CompositorState,
        _: &WlCallback,
        _: <WlCallback as Proxy>::Event,
        callback: &Callback,
        _: &Connection,
        _: &QueueHandle<CompositorState>,
    ) {
        match callback {
            Callback::Frame => state.awaits_frame = false,
            Callback::Sync => state.awaits_sync = false,
        }
    }
}

delegate_noop!(CompositorState: ignore WlShm);
delegate_noop!(CompositorState: WlShmPool);
