//! Leaves the ICD manifest beside the built library.

use std::{env, error::Error, fs, path::PathBuf};

const TEMPLATE: &str = "manifests/scoria_icd.json";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={TEMPLATE}");
    let mut manifest: serde_json::Value = serde_json::from_slice(&fs::read(TEMPLATE)?)?;
    manifest["ICD"]["library_arch"] = env::var("CARGO_CFG_TARGET_POINTER_WIDTH")?.into();
    let text = format!("{manifest:#}\n");

    // The `scoria` command embeds the copy in OUT_DIR, which is `<profile>/build/<package>/out`.
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let profile_dir = out_dir.ancestors().nth(3).ok_or("OUT_DIR is not inside a profile's directory")?;
    for directory in [&out_dir, profile_dir] {
        fs::write(directory.join("scoria_icd.json"), &text)?;
    }
    Ok(())
}
