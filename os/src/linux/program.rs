//! The program that this code is part of.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// Nothing is left to do here, as the library is linked with `-z nodelete`.
pub fn keep_library_loaded() {}

/// The command replaces this process, so its exit status and its signals need no passing on. Returns only if it cannot.
pub fn run_instead(command: &mut Command) -> io::Error {
    command.exec()
}
