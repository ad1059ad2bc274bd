//! X11 windows, through the program's own xcb or Xlib connection.
//!
//! The error of every request is either awaited or discarded. None may reach the program's event queue, where Xlib's
//! default handler would end the process.

use super::headless::Unreachable;
use super::presenter::{Frame, PIXEL_BYTES, Presenter, Window, lost, rows};
use super::shared_memory::SharedMemory;
use super::visual::Visual;
use crate::ffi::VkResult;
use ash::vk;
use std::error::Error;
use std::ffi::c_void;
use std::os::fd::AsFd;
use std::sync::Arc;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::cookie::VoidCookie;
use x11rb::errors::{ReplyError, ReplyOrIdError};
use x11rb::protocol::shm::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{self, ConnectionExt as _, ImageFormat};
use x11rb::xcb_ffi::{XCBConnection, load_libxcb};

/// The first version of MIT-SHM that takes a file descriptor.
const SHM_WITH_DESCRIPTORS: (u16, u16) = (1, 2);
/// More than what precedes the pixels in a PutImage request.
const REQUEST_HEADER_BYTES: usize = 64;

#[derive(Clone)]
pub struct Server(Arc<XCBConnection>);

impl Server {
    pub unsafe fn from_xcb(connection: *mut c_void) -> VkResult<Server> {
        load_libxcb().map_err(missing_library)?;
        Ok(Server(Arc::new(XCBConnection::from_raw_xcb_connection(connection, false).map_err(lost)?)))
    }

    pub unsafe fn from_xlib(display: *mut c_void) -> VkResult<Server> {
        let library = libloading::Library::new("libX11-xcb.so.1").map_err(missing_library)?;
        let connection_of = library.get::<unsafe extern "C" fn(*mut c_void) -> *mut c_void>(b"XGetXCBConnection\0");
        Server::from_xcb(connection_of.map_err(missing_library)?(display))
    }

    pub fn supports(&self, visual: xproto::Visualid) -> bool {
        Visual::find(self.0.setup(), visual).is_some()
    }

    /// Lets the server read `memory`. That fails if it is on another machine or lacks the extension.
    fn attach(&self, memory: &SharedMemory) -> Result<shm::Seg, Box<dyn Error>> {
        // Sending a descriptor through any other kind of socket would break the connection.
        if !scoria_os::is_local(self.0.as_fd()) {
            return Err("the server is not local".into());
        }
        let version = self.0.shm_query_version()?.reply()?;
        if (version.major_version, version.minor_version) < SHM_WITH_DESCRIPTORS {
            return Err("MIT-SHM is too old".into());
        }
        let segment = self.0.generate_id()?;
        self.0.shm_attach_fd(segment, memory.as_fd().try_clone_to_owned()?, true)?.check()?;
        Ok(segment)
    }
}

fn missing_library(error: impl Error) -> vk::Result {
    log::error!("cannot present to X11: {error}");
    vk::Result::ERROR_SURFACE_LOST_KHR
}

#[derive(Clone)]
struct X11Window {
    server: Server,
    id: xproto::Window,
}

/// Creating a surface has no way to say that its server could not be reached, so every later call does.
pub fn window(server: VkResult<Server>, id: xproto::Window) -> Arc<dyn Window> {
    match server {
        Ok(server) => Arc::new(X11Window { server, id }),
        Err(_) => Arc::new(Unreachable::Lost),
    }
}

impl Window for X11Window {
    fn extent(&self) -> VkResult<Option<vk::Extent2D>> {
        self.geometry().map(|it| Some(vk::Extent2D { width: it.width.into(), height: it.height.into() }))
    }

    fn presenter(&self, _: &vk::SwapchainCreateInfoKHR, memory: &SharedMemory) -> VkResult<Box<dyn Presenter>> {
        Ok(Box::new(Painter::new(self.clone(), memory)?))
    }

    fn is_supported(&self) -> VkResult<bool> {
        Ok(self.visual()?.is_some())
    }

    /// The window's depth decides whether it has alpha.
    fn composite_alpha(&self) -> VkResult<vk::CompositeAlphaFlagsKHR> {
        use vk::CompositeAlphaFlagsKHR as Alpha;
        Ok(Alpha::INHERIT | if self.geometry()?.depth == 32 { Alpha::PRE_MULTIPLIED } else { Alpha::OPAQUE })
    }
}

impl X11Window {
    fn geometry(&self) -> VkResult<xproto::GetGeometryReply> {
        self.server.0.get_geometry(self.id).map_err(lost)?.reply().map_err(lost)
    }

    fn visual(&self) -> VkResult<Option<Visual>> {
        let attributes = self.server.0.get_window_attributes(self.id).map_err(lost)?.reply().map_err(lost)?;
        Ok(Visual::find(self.server.0.setup(), attributes.visual))
    }

    fn create_context(&self) -> Result<xproto::Gcontext, ReplyOrIdError> {
        let context = self.server.0.generate_id()?;
        self.server.0.create_gc(context, self.id, &xproto::CreateGCAux::new().graphics_exposures(0))?.check()?;
        Ok(context)
    }
}

/// Paints frames into a window.
struct Painter {
    window: X11Window,
    visual: Visual,
    context: xproto::Gcontext,
    /// The swapchain's memory as the server knows it, and its address here.
    segment: Option<(shm::Seg, u64)>,
}

impl Painter {
    fn new(window: X11Window, memory: &SharedMemory) -> VkResult<Painter> {
        let Some(visual) = window.visual()? else {
            log::error!("cannot present to an X11 window whose colours come from a palette");
            return Err(vk::Result::ERROR_INITIALIZATION_FAILED);
        };
        let context = window.create_context().map_err(lost)?;
        let segment = match visual.matches_swapchain() {
            true => window.server.attach(memory),
            false => Err("the window's visual is not 8-bit RGB".into()),
        };
        let segment = segment.inspect_err(|reason| log::info!("presenting without shared memory: {reason}")).ok();
        Ok(Painter { window, visual, context, segment: segment.map(|segment| (segment, memory.address())) })
    }

    /// The server copies straight from the swapchain's image.
    fn put_shared(&self, frame: &Frame, segment: shm::Seg, offset: u32) -> Result<(), ReplyError> {
        let [width, height, _] = frame.extent.map(|size| size as u16);
        let request = shm::PutImageRequest {
            drawable: self.window.id,
            gc: self.context,
            total_width: (frame.row_pitch / u64::from(PIXEL_BYTES)) as u16,
            total_height: height,
            src_width: width,
            src_height: height,
            depth: self.visual.depth,
            format: ImageFormat::Z_PIXMAP.into(),
            shmseg: segment,
            offset,
            ..Default::default()
        };
        self.window.server.0.send_trait_request_without_reply(request)?.check()
    }

    /// Sends the pixels through the socket in the visual's layout, in bands that each fit a request.
    fn put_in_bands(&self, frame: &Frame) -> Result<(), ReplyError> {
        let connection = &self.window.server.0;
        let row_bytes = self.visual.row_bytes(frame.extent[0] as usize);
        let band_height = (connection.maximum_request_bytes() - REQUEST_HEADER_BYTES) / row_bytes;
        let rows: Vec<_> = rows(frame).collect();
        for (top, band) in (0..).step_by(band_height).zip(rows.chunks(band_height)) {
            let request = xproto::PutImageRequest {
                format: ImageFormat::Z_PIXMAP,
                drawable: self.window.id,
                gc: self.context,
                width: frame.extent[0] as u16,
                height: band.len() as u16,
                dst_y: top as i16,
                depth: self.visual.depth,
                data: self.visual.encode(band).into(),
                ..Default::default()
            };
            connection.send_trait_request_without_reply(request)?.check()?;
        }
        Ok(())
    }
}

impl Presenter for Painter {
    fn show(&mut self, frame: &Frame) -> VkResult<()> {
        let shared =
            self.segment.and_then(|(segment, start)| Some((segment, (frame.address - start).try_into().ok()?)));
        match shared {
            Some((segment, offset)) => self.put_shared(frame, segment, offset),
            None => self.put_in_bands(frame),
        }
        .map_err(lost)
    }
}

impl Drop for Painter {
    fn drop(&mut self) {
        let connection = &self.window.server.0;
        if let Some((segment, _)) = self.segment {
            _ = connection.shm_detach(segment).map(VoidCookie::ignore_error);
        }
        _ = connection.free_gc(self.context).map(VoidCookie::ignore_error);
        _ = connection.flush();
    }
}
