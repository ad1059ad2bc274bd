//! Where the sources, the built driver and temporary files are.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// The root of the repository.
pub fn source_dir() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate lies in the workspace")
}

/// The directory of the running program's profile, such as `target/debug`.
pub fn build_dir() -> PathBuf {
    let program = env::current_exe().expect("the running program has a path");
    let is_subdirectory = |directory: &&Path| directory.ends_with("deps") || directory.ends_with("examples");
    program.ancestors().skip(1).find(|directory| !is_subdirectory(directory)).unwrap().to_owned()
}

/// The built driver.
pub fn library() -> PathBuf {
    build_dir().join(libloading::library_filename("vulkan_scoria"))
}

/// The manifest of the driver under test.
pub fn manifest() -> PathBuf {
    env::var_os("CTS_MANIFEST").map(PathBuf::from).unwrap_or_else(|| {
        assert!(library().exists(), "the driver is not built: run `cargo build` first");
        build_dir().join("scoria_icd.json")
    })
}

/// An empty directory, which stays for inspection until the next call with the same name.
pub fn scratch_dir(name: &str) -> PathBuf {
    let directory = build_dir().join("scratch").join(name);
    if directory.exists() {
        fs::remove_dir_all(&directory).expect("cannot empty the scratch directory");
    }
    fs::create_dir_all(&directory).expect("cannot create the scratch directory");
    directory
}
