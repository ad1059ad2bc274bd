//! On Windows, the loader looks for manifests in the registry.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::driver::{Driver, MANIFEST};

const DENIED: &str = "cannot change the registry, which takes an administrator";

#[derive(clap::Args)]
pub struct Scope {
    /// For every user, which is the only choice that the loader gives here
    #[arg(long)]
    system: bool,
}

pub fn searched_places() -> Vec<PathBuf> {
    scoria_os::registered_drivers().into_iter().map(PathBuf::from).collect()
}

/// A reason why the loader would ignore the variables that select a driver.
pub fn why_variables_are_ignored() -> Option<&'static str> {
    scoria_os::is_elevated().then_some("for an administrator, the loader finds Scoria only after `scoria install`")
}

fn registered_manifests() -> impl Iterator<Item = String> {
    scoria_os::registered_drivers().into_iter().filter(|manifest| Path::new(manifest).ends_with(MANIFEST))
}

/// Takes the place of any other copy of Scoria.
pub fn install(_: &Scope) -> Result<()> {
    let manifest = Driver::locate()?.manifest();
    let manifest = manifest.to_str().context("the registry cannot hold a path that is not Unicode")?;
    scoria_os::register_driver(manifest).context(DENIED)?;
    for other in registered_manifests().filter(|other| !other.eq_ignore_ascii_case(manifest)) {
        scoria_os::unregister_driver(&other).context(DENIED)?;
    }
    println!("Registered {manifest}");
    Ok(())
}

pub fn uninstall(_: &Scope) -> Result<()> {
    let manifests = Vec::from_iter(registered_manifests());
    if manifests.is_empty() {
        println!("Scoria is not registered");
    }
    for manifest in manifests {
        scoria_os::unregister_driver(&manifest).context(DENIED)?;
        println!("Removed {manifest} from the registry");
    }
    Ok(())
}
