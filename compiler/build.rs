//! Digests the sources that compiled code depends on, so that no other build takes this one's cached code.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn digest(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        return fs::read(path).map(|bytes| bytes.hash(hasher));
    }
    let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| digest(entry, hasher))
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for package in [".", "abi", "cranelift", "fixed", "ir", "passes", "spirv", "x86", "../format"] {
        let sources = &format!("{package}/src");
        println!("cargo::rerun-if-changed={sources}");
        digest(Path::new(sources), &mut hasher)?;
    }
    println!("cargo::rustc-env=SCORIA_SOURCE_DIGEST={:016x}", hasher.finish());
    Ok(())
}
