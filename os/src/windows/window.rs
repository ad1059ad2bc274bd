//! A program's windows.

use std::io;
use windows_sys::Win32::Foundation::{HWND, RECT};
use windows_sys::Win32::Graphics::Gdi::{
    BI_RGB, BITMAPINFO, BITMAPINFOHEADER, DIB_RGB_COLORS, GdiFlush, GetDC, ReleaseDC, SetDIBitsToDevice,
};
use windows_sys::Win32::UI::WindowsAndMessaging::GetClientRect;

/// An `HWND`. The system checks it, so any value is safe. No call here waits for the window's own thread.
#[derive(Clone, Copy)]
pub struct WindowHandle(pub isize);

impl WindowHandle {
    pub fn client_size(self) -> io::Result<[u32; 2]> {
        let mut area = RECT::default();
        // SAFETY: the rectangle is valid for writing.
        match unsafe { GetClientRect(self.0 as HWND, &mut area) } {
            0 => Err(io::Error::last_os_error()),
            _ => Ok([area.right as u32, area.bottom as u32]),
        }
    }

    /// Shows rows of `width` pixels, from the top. The bytes of each are blue, green, red, and one that is ignored.
    pub fn paint(self, pixels: &[u32], width: u32) -> io::Result<()> {
        let height = (pixels.len() / width.max(1) as usize) as u32;
        let header = BITMAPINFOHEADER {
            biSize: size_of::<BITMAPINFOHEADER>() as u32,
            biWidth: width as i32,
            biHeight: -(height as i32),
            biPlanes: 1,
            biBitCount: 32,
            biCompression: BI_RGB,
            ..Default::default()
        };
        let info = BITMAPINFO { bmiHeader: header, ..Default::default() };
        // A null handle would give the whole screen's context.
        self.client_size()?;
        // SAFETY: the header describes no more pixels than there are, and the context is released on this thread.
        unsafe {
            let context = GetDC(self.0 as HWND);
            if context.is_null() {
                return Err(io::Error::other("the window has no device context"));
            }
            SetDIBitsToDevice(
                context,
                0,
                0,
                width,
                height,
                0,
                0,
                0,
                height,
                pixels.as_ptr().cast(),
                &info,
                DIB_RGB_COLORS,
            );
            GdiFlush();
            ReleaseDC(self.0 as HWND, context);
        }
        Ok(())
    }
}
