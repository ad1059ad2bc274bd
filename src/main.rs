//! The `scoria` command: selects, registers and checks the driver.

mod doctor;
mod driver;
mod register;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use driver::Driver;

/// A Vulkan driver that runs on the CPU
#[derive(Parser)]
#[command(version)]
enum Request {
    /// Run a program with Scoria as its only Vulkan driver
    Run {
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
        command: Vec<OsString>,
    },
    /// Register Scoria with the Vulkan loader, as a fallback beside any other drivers
    Install(register::Scope),
    /// Remove the registration that `install` made
    Uninstall(register::Scope),
    /// Check that Scoria works here, and say what to do if it does not
    Doctor,
    /// A part of `doctor` that loads drivers, and so gets a process of its own
    #[command(hide = true)]
    Probe { probe: doctor::Probe },
}

fn main() -> ExitCode {
    perform(Request::parse()).unwrap_or_else(|error| {
        eprintln!("scoria: {error:#}");
        ExitCode::FAILURE
    })
}

fn perform(action: Request) -> Result<ExitCode> {
    match action {
        Request::Run { command } => return run(&command[0], &command[1..]),
        Request::Doctor => return Ok(doctor::examine()),
        Request::Install(scope) => register::install(&scope)?,
        Request::Uninstall(scope) => register::uninstall(&scope)?,
        Request::Probe { probe } => probe.perform()?,
    }
    Ok(ExitCode::SUCCESS)
}

fn run(program: &OsString, arguments: &[OsString]) -> Result<ExitCode> {
    if let Some(reason) = register::why_variables_are_ignored() {
        eprintln!("scoria: {reason}");
    }
    let error = scoria_os::run_instead(Driver::locate()?.command(program)?.args(arguments));
    eprintln!("scoria: cannot run {}: {error}", program.display());
    // The statuses that a shell gives.
    Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
}
