//! The `scoria` command, run as a user runs it.

// Under an emulator, the command could not start itself for its probes.
#![cfg(all(unix, target_arch = "x86_64"))]

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use scoria_cts::{manifest, scratch_dir};

const USER_MANIFEST: &str = ".local/share/vulkan/icd.d/scoria_icd.json";

/// A user with an empty home directory, on a system without drivers.
struct User {
    home: PathBuf,
}

struct Run {
    status: ExitStatus,
    text: String,
}

impl User {
    fn new(name: &str) -> User {
        User { home: scratch_dir(&format!("command/{name}")) }
    }

    fn scoria(&self, variables: &[(&str, &str)], arguments: &[&str]) -> Run {
        let output = Command::new(env!("CARGO_BIN_EXE_scoria"))
            .env_clear()
            .env("PATH", env!("PATH"))
            .env("HOME", &self.home)
            .env("XDG_DATA_DIRS", &self.home)
            .envs(variables.iter().copied())
            .args(arguments)
            .output()
            .unwrap();
        Run { status: output.status, text: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into() }
    }

    fn write(&self, path: &str, contents: &str) -> PathBuf {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }
}

impl Run {
    #[track_caller]
    fn expect(&self, code: i32, phrases: &[&str]) {
        assert_eq!(self.status.code(), Some(code), "{}", self.text);
        for phrase in phrases {
            assert!(self.text.contains(phrase), "{phrase:?} is not in:\n{}", self.text);
        }
    }
}

fn naming(library: &str) -> String {
    let driver = serde_json::json!({"library_path": library, "api_version": "1.3.0"});
    serde_json::json!({"file_format_version": "1.0.0", "ICD": driver}).to_string()
}

#[test]
fn run_selects_scoria_whatever_the_environment_says() {
    let user = User::new("select");
    let hiding = [("VK_DRIVER_FILES", "/none.json"), ("VK_LOADER_DRIVERS_DISABLE", "*")];
    user.scoria(&hiding, &["run", "vulkaninfo", "--summary"]).expect(0, &["Scoria", "PHYSICAL_DEVICE_TYPE_CPU"]);
    let for_old_loaders = format!("VK_ICD_FILENAMES={}\n", manifest().display());
    user.scoria(&[], &["run", "env"]).expect(0, &[&for_old_loaders, "WGPU_ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER=1"]);
}

#[test]
fn run_passes_on_arguments_and_the_exit_status() {
    let user = User::new("status");
    let arguments = ["run", "printf", "[%s]", "--help", "--", "a b", "-V"];
    user.scoria(&[], &arguments).expect(0, &["[--help][--][a b][-V]"]);
    user.scoria(&[], &["run", "printf", "--help"]).expect(0, &["FORMAT"]);
    user.scoria(&[], &["run", "sh", "-c", "exit 42"]).expect(42, &[]);
    assert_eq!(user.scoria(&[], &["run", "sh", "-c", "kill -TERM $$"]).status.signal(), Some(15));
    user.scoria(&[], &["run", "no-such-program"]).expect(127, &["no-such-program"]);
    user.scoria(&[], &["run", "/"]).expect(126, &["cannot run"]);
    user.scoria(&[], &["run"]).expect(2, &["Usage"]);
}

#[test]
fn install_and_uninstall_touch_only_our_manifest() {
    let user = User::new("install");
    let neighbour = user.write(".local/share/vulkan/icd.d/other.json", &naming("libother.so"));
    user.scoria(&[], &["doctor"]).expect(0, &["not registered"]);
    for _ in 0..2 {
        user.scoria(&[], &["install"]).expect(0, &[USER_MANIFEST]);
    }
    user.scoria(&[], &["doctor"]).expect(0, &["programs see: Scoria"]);
    user.scoria(&[], &["uninstall"]).expect(0, &["Removed"]);
    user.scoria(&[], &["uninstall"]).expect(0, &["There is no"]);
    let left: Vec<_> = fs::read_dir(neighbour.parent().unwrap()).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(left, [neighbour]);
}

#[test]
fn the_system_scope_is_etc() {
    let user = User::new("system");
    let (root, installed) = (user.home.to_str().unwrap(), user.home.join("etc/vulkan/icd.d/scoria_icd.json"));
    user.scoria(&[], &["install", "--system", "--root", root]).expect(0, &[]);
    assert!(installed.exists() && !user.home.join(USER_MANIFEST).exists());
    user.scoria(&[], &["uninstall", "--system", "--root", root]).expect(0, &[]);
    assert!(!installed.exists());
}

#[test]
fn a_manifest_of_another_driver_is_left_alone() {
    let user = User::new("foreign");
    let path = user.write(USER_MANIFEST, &naming("libother.so"));
    for action in ["install", "uninstall"] {
        user.scoria(&[], &[action]).expect(1, &["another driver"]);
    }
    assert_eq!(fs::read_to_string(path).unwrap(), naming("libother.so"));
}

#[test]
fn doctor_computes_and_draws_without_a_display() {
    let phrases = ["Vulkan loader: version 1.", "compute job: correct on Scoria", "draw: correct", "xvfb-run"];
    User::new("healthy").scoria(&[], &["doctor"]).expect(0, &phrases);
}

#[test]
fn doctor_finds_a_stale_or_damaged_manifest_and_install_mends_it() {
    let user = User::new("stale");
    for contents in [&naming("/gone/libvulkan_scoria.so"), "{"] {
        user.write(USER_MANIFEST, contents);
        user.scoria(&[], &["doctor"]).expect(1, &[USER_MANIFEST, "`scoria install` to write it anew"]);
        user.scoria(&[], &["install"]).expect(0, &[]);
        user.scoria(&[], &["doctor"]).expect(0, &[]);
    }
}

#[test]
fn doctor_names_a_variable_that_hides_scoria() {
    let user = User::new("hidden");
    user.scoria(&[], &["install"]).expect(0, &[]);
    for (name, value) in [
        ("VK_ICD_FILENAMES", "/other.json"),
        ("VK_DRIVER_FILES", "/other.json"),
        ("VK_LOADER_DRIVERS_SELECT", "lvp*,*intel*"),
        ("VK_LOADER_DRIVERS_DISABLE", "*Scoria*"),
    ] {
        user.scoria(&[(name, value)], &["doctor"]).expect(1, &[&format!("Unset {name}"), "draw: correct"]);
    }
    user.scoria(&[("VK_LOADER_DRIVERS_SELECT", "scoria*")], &["doctor"]).expect(0, &["programs see: Scoria"]);
}

#[test]
fn doctor_says_how_to_get_a_loader() {
    let user = User::new("loader");
    user.write("libvulkan.so.1", "not a library");
    let broken = [("LD_LIBRARY_PATH", user.home.to_str().unwrap())];
    user.scoria(&broken, &["doctor"]).expect(1, &["no Vulkan loader", "libvulkan1"]);
}
