//! On Linux, the loader looks for manifests in directories.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::driver::{self, Driver, MANIFEST};

/// Where the loader looks, below each configuration or data directory.
const MANIFEST_DIRECTORY: &str = "vulkan/icd.d";

#[derive(clap::Args)]
pub struct Scope {
    /// For the current user, in ~/.local/share/vulkan/icd.d (the default)
    #[arg(long, conflicts_with = "system")]
    user: bool,
    /// For every user, in /etc/vulkan/icd.d
    #[arg(long)]
    system: bool,
    /// With --system, the root of the file system to change
    #[arg(long, requires = "system", default_value = "/", value_name = "DIRECTORY")]
    root: PathBuf,
}

/// The value of an XDG base directory variable, or its default below the home directory.
fn user_directory(variable: &str, default: &str) -> Option<PathBuf> {
    let chosen = env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    chosen.or_else(|| Some(env::home_dir()?.join(default)))
}

/// The directories that the loader searches, in its order.
pub fn searched_places() -> Vec<PathBuf> {
    let paths = |variable, default: &str| {
        env::split_paths(&env::var_os(variable).filter(|value| !value.is_empty()).unwrap_or(default.into())).collect()
    };
    let bases: [Vec<PathBuf>; 5] = [
        user_directory("XDG_CONFIG_HOME", ".config").into_iter().collect(),
        paths("XDG_CONFIG_DIRS", "/etc/xdg"),
        vec!["/etc".into()],
        user_directory("XDG_DATA_HOME", ".local/share").into_iter().collect(),
        paths("XDG_DATA_DIRS", "/usr/local/share:/usr/share"),
    ];
    let mut places = Vec::new();
    for place in bases.concat().into_iter().map(|base| base.join(MANIFEST_DIRECTORY)) {
        if !places.contains(&place) {
            places.push(place);
        }
    }
    places
}

/// A reason why the loader would ignore the variables that select a driver.
pub fn why_variables_are_ignored() -> Option<&'static str> {
    None
}

impl Scope {
    fn directory(&self) -> Result<PathBuf> {
        let base = match self.system {
            true => self.root.join("etc"),
            false => user_directory("XDG_DATA_HOME", ".local/share").context("there is no home directory")?,
        };
        Ok(base.join(MANIFEST_DIRECTORY))
    }

    /// The path of our manifest, unless another driver's has taken it. A damaged file counts as ours.
    fn manifest(&self) -> Result<PathBuf> {
        let path = self.directory()?.join(MANIFEST);
        let is_foreign = driver::library_of(&path).is_ok() && !driver::is_scoria(&path);
        ensure!(!is_foreign, "{} belongs to another driver, so it is left alone", path.display());
        Ok(path)
    }
}

pub fn install(scope: &Scope) -> Result<()> {
    let driver = Driver::locate()?;
    let path = scope.manifest()?;
    let mut manifest = driver::read_manifest(&driver.manifest())?;
    let library = manifest.pointer_mut("/ICD/library_path").context("the driver's own manifest is damaged")?;
    *library = driver.library().to_str().context("a manifest cannot hold a path that is not UTF-8")?.into();
    fs::create_dir_all(scope.directory()?)
        .and_then(|()| fs::write(&path, format!("{manifest:#}\n")))
        .with_context(|| format!("cannot write {}", path.display()))?;
    println!("Wrote {}", path.display());
    Ok(())
}

pub fn uninstall(scope: &Scope) -> Result<()> {
    let path = scope.manifest()?;
    if path.is_symlink() || path.exists() {
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        println!("Removed {}", path.display());
    } else {
        println!("There is no {}", path.display());
    }
    Ok(())
}
