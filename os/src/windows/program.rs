//! The program that this code is part of.

use std::io;
use std::process::{self, Command};
use windows_sys::Win32::Foundation::{HANDLE, TRUE};
use windows_sys::Win32::Security::{
    GetSidSubAuthority, GetTokenInformation, TOKEN_MANDATORY_LABEL, TokenIntegrityLevel,
};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};

/// The process in which something was made. Windows does not fork, so that is always this one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Process(());

impl Process {
    pub fn current() -> Process {
        Process(())
    }

    pub fn is_current(self) -> bool {
        true
    }
}

/// Windows has no signals that a thread of the driver could take from the program.
pub struct BlockedSignals(());

impl BlockedSignals {
    pub fn on_this_thread() -> BlockedSignals {
        BlockedSignals(())
    }
}

/// The library's process-wide tables would otherwise leak at each load.
pub fn keep_library_loaded() {
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    // SAFETY: the address only names this module, and the handle is valid for writing.
    unsafe { GetModuleHandleExW(flags, keep_library_loaded as *const u16, &mut std::ptr::null_mut()) };
}

/// Runs the command, and exits with its status. Returns only if it cannot.
pub fn run_instead(command: &mut Command) -> io::Error {
    unsafe extern "system" fn ignore(_event: u32) -> i32 {
        TRUE
    }
    // SAFETY: the handler does nothing. Ctrl+C reaches the command too, which decides whether to end.
    unsafe { SetConsoleCtrlHandler(Some(ignore), TRUE) };
    match command.status() {
        Ok(status) => process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

/// Whether this process runs as an administrator. The Vulkan loader then ignores the variables that name drivers.
pub fn is_elevated() -> bool {
    const OWN_TOKEN: HANDLE = -4isize as HANDLE;
    const HIGH_INTEGRITY: u32 = 0x3000;
    // The label, and after it the identifier that it points to.
    let mut answer = [0usize; 16];
    let place = answer.as_mut_ptr();
    // SAFETY: the buffer has the size that is given, and an integrity level has one sub-authority.
    unsafe {
        GetTokenInformation(OWN_TOKEN, TokenIntegrityLevel, place.cast(), size_of_val(&answer) as u32, &mut 0) != 0
            && *GetSidSubAuthority((*place.cast::<TOKEN_MANDATORY_LABEL>()).Label.Sid, 0) >= HIGH_INTEGRITY
    }
}
