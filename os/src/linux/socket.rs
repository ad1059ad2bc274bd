//! The connections to display servers.

use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

/// Whether a read would return at once. A signal may end the wait early.
pub fn wait_until_readable(socket: BorrowedFd, timeout: Duration) -> bool {
    poll(socket, libc::POLLIN, timeout) != 0
}

/// Whether the other end has closed the connection.
pub fn is_hung_up(socket: BorrowedFd) -> bool {
    poll(socket, 0, Duration::ZERO) != 0
}

/// Whether the other end is on this machine, so that a file descriptor can be sent to it.
pub fn is_local(socket: BorrowedFd) -> bool {
    socket.try_clone_to_owned().is_ok_and(|copy| UnixStream::from(copy).local_addr().is_ok())
}

/// The events that happened. Errors and hang-ups are reported without being asked for.
fn poll(socket: BorrowedFd, events: i16, timeout: Duration) -> i16 {
    let mut request = libc::pollfd { fd: socket.as_raw_fd(), events, revents: 0 };
    let milliseconds = timeout.as_micros().div_ceil(1000).try_into().unwrap_or(i32::MAX);
    // SAFETY: the array has the one element that is announced.
    unsafe { libc::poll(&mut request, 1, milliseconds) };
    request.revents
}
