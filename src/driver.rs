//! The driver that this command came with, and manifests in general.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::Value;

pub const MANIFEST: &str = "scoria_icd.json";
pub const LIBRARY: &str = if cfg!(windows) { "vulkan_scoria.dll" } else { "libvulkan_scoria.so" };

/// Variables that replace the loader's search for drivers: that of loaders from 1.3.207 on, then that of all.
pub const DRIVER_LISTS: [&str; 2] = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"];
pub const EXTRA_DRIVERS: &str = "VK_ADD_DRIVER_FILES";
pub const SELECT_FILTER: &str = "VK_LOADER_DRIVERS_SELECT";
pub const DISABLE_FILTER: &str = "VK_LOADER_DRIVERS_DISABLE";
/// Without it, wgpu hides a driver that Khronos has not certified.
const WGPU_OPT_IN: &str = "WGPU_ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER";

/// The directory that holds the library and its manifest.
pub struct Driver(PathBuf);

impl Driver {
    /// Looks beside the command, as in a build tree, and in `../lib/scoria`, as in every package.
    pub fn locate() -> Result<Driver> {
        let program = env::current_exe().context("cannot find the path of this command")?;
        let beside = program.parent().context("this command is in no directory")?;
        let packaged = beside.with_file_name("lib").join("scoria");
        let is_complete = |directory: &&Path| [MANIFEST, LIBRARY].iter().all(|file| directory.join(file).is_file());
        let found = [beside, &packaged].into_iter().find(is_complete).with_context(|| {
            format!("{LIBRARY} and {MANIFEST} are in neither {} nor {}", beside.display(), packaged.display())
        })?;
        Ok(Driver(found.to_owned()))
    }

    pub fn library(&self) -> PathBuf {
        self.0.join(LIBRARY)
    }

    pub fn manifest(&self) -> PathBuf {
        self.0.join(MANIFEST)
    }

    /// A command for a program that is to see this driver and no other.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Result<Command> {
        let list = env::join_paths([self.manifest()])
            .with_context(|| format!("the loader cannot be pointed at {}", self.0.display()))?;
        let mut command = Command::new(program);
        command.envs(DRIVER_LISTS.map(|name| (name, &list))).env(WGPU_OPT_IN, "1");
        command.env_remove(EXTRA_DRIVERS).env_remove(SELECT_FILTER).env_remove(DISABLE_FILTER);
        Ok(command)
    }
}

pub fn read_manifest(path: &Path) -> Result<Value> {
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
    read().with_context(|| format!("cannot read the manifest {}", path.display()))
}

/// The library that a manifest names. A bare name is left for the dynamic linker to find.
pub fn library_of(manifest: &Path) -> Result<PathBuf> {
    let contents = read_manifest(manifest)?;
    let library = contents["ICD"]["library_path"].as_str();
    let library = library.with_context(|| format!("the manifest {} names no library", manifest.display()))?;
    Ok(if library.contains(std::path::is_separator) {
        manifest.with_file_name("").join(library)
    } else {
        library.into()
    })
}

pub fn is_scoria(manifest: &Path) -> bool {
    library_of(manifest).is_ok_and(|library| library.ends_with(LIBRARY))
}
