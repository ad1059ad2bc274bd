//! `scoria doctor`: checks each link from a program to the driver, and says how to mend those that are broken.

mod device;
mod discovery;
mod probe;
mod report;
mod trial;

pub use probe::Probe;

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::driver::Driver;
use crate::register;
use report::Report;

pub fn examine() -> ExitCode {
    let mut report = Report::default();
    let driver = Driver::locate()
        .inspect(|driver| report.good(format_args!("driver: {}", driver.library().display())))
        .inspect_err(|error| {
            report.problem(error, "Install Scoria again, or run `cargo build --release` in its source.")
        });
    let has_loader = check_loader(&mut report);
    discovery::check(&mut report);
    if let Some(reason) = register::why_variables_are_ignored() {
        report.note(reason, "The checks below use whichever driver the loader lists first.");
    }
    if has_loader {
        list_devices(&report);
        if let Ok(driver) = driver {
            try_out(&mut report, &driver);
        }
    }
    if cfg!(unix) {
        check_display(&report);
    }
    if report.problems == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn check_loader(report: &mut Report) -> bool {
    let advice = match cfg!(windows) {
        true => "Install the Vulkan Runtime, which holds vulkan-1.dll.",
        false => "Install it: libvulkan1 on Debian and Ubuntu, vulkan-loader on Fedora, vulkan-icd-loader on Arch.",
    };
    run_probe(Probe::Loader, None)
        .inspect(|version| report.good(format_args!("Vulkan loader: version {version}")))
        .inspect_err(|error| report.problem(format_args!("no Vulkan loader: {error}"), advice))
        .is_ok()
}

fn list_devices(report: &Report) {
    match run_probe(Probe::Devices, None) {
        Ok(devices) => devices.lines().for_each(|device| report.good(format_args!("programs see: {device}"))),
        Err(error) => report.note(
            format_args!("programs see no Vulkan device: {error}"),
            "Start them with `scoria run PROGRAM`, or run `scoria install`.",
        ),
    }
}

fn try_out(report: &mut Report, driver: &Driver) {
    for (probe, name) in [(Probe::Compute, "compute job"), (Probe::Draw, "draw")] {
        match run_probe(probe, Some(driver)) {
            Ok(device) => report.good(format_args!("{name}: correct on {device}")),
            Err(error) => report.problem(
                format_args!("the {name} failed: {error}"),
                "Scoria needs SSE4.2 on x86-64, and threads and executable memory, which a sandbox may deny. \
                 Run again with SCORIA_LOG=debug and VK_LOADER_DEBUG=all to see more.",
            ),
        }
    }
}

fn check_display(report: &Report) {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty()).map(|value| (name, value));
    let advice = "Computing and drawing off screen need none. For windows, use `xvfb-run scoria run PROGRAM`.";
    let displays: Vec<_> = ["WAYLAND_DISPLAY", "DISPLAY"].into_iter().filter_map(variable).collect();
    if displays.is_empty() {
        report.note("no display: neither DISPLAY nor WAYLAND_DISPLAY is set", advice);
    }
    for (name, value) in displays {
        match local_socket(name, &value).filter(|socket| !socket.exists()) {
            Some(socket) => {
                report.note(format_args!("no display at {name}={value}: {} is missing", socket.display()), advice)
            }
            None => report.good(format_args!("display: {name}={value}")),
        }
    }
}

/// Where a display's server listens, if that is on this machine.
fn local_socket(variable: &str, display: &str) -> Option<PathBuf> {
    match variable {
        "DISPLAY" => Some(format!("/tmp/.X11-unix/X{}", display.strip_prefix(':')?.split('.').next()?).into()),
        _ => Some(Path::new(&env::var_os("XDG_RUNTIME_DIR").unwrap_or_default()).join(display)),
    }
}

/// Runs a probe in a child, which a faulty driver may crash. With `only`, the child sees no other driver.
fn run_probe(probe: Probe, only: Option<&Driver>) -> Result<String> {
    let program = env::current_exe()?;
    let mut command = only.map_or_else(|| Ok(Command::new(&program)), |driver| driver.command(&program))?;
    if only.is_some() {
        // The probes use Vulkan 1.3.
        command.env_remove("SCORIA_API_VERSION");
    }
    let name = probe.to_possible_value().expect("every probe has a name");
    let output = command.args(["probe", name.get_name()]).env("RUST_BACKTRACE", "0").output()?;
    let [answer, log] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text).trim().to_owned());
    ensure!(output.status.success(), "{} ({})", log.trim_start_matches("scoria: "), output.status);
    if only.is_some() && !log.is_empty() {
        eprintln!("{log}");
    }
    Ok(answer)
}
