//! Leaves the ICD manifests beside the built library.

use std::{env, error::Error, fs, path::PathBuf};

const TEMPLATE: &str = "manifests/scoria_icd.json";

/// Each manifest, and the way from it to the library: from beside it, and from an installation's `share/vulkan/icd.d`.
const MANIFESTS: [(&str, &str); 2] = [("scoria_icd.json", "."), ("scoria_icd.json.installed", "../../../lib/scoria")];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={TEMPLATE}");
    let mut manifest: serde_json::Value = serde_json::from_slice(&fs::read(TEMPLATE)?)?;
    manifest["ICD"]["library_arch"] = env::var("CARGO_CFG_TARGET_POINTER_WIDTH")?.into();

    // OUT_DIR is `<profile>/build/<package>/out`.
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let profile_dir = out_dir.ancestors().nth(3).ok_or("OUT_DIR is not inside a profile's directory")?;
    for (name, directory) in MANIFESTS {
        manifest["ICD"]["library_path"] = match env::var_os("CARGO_CFG_WINDOWS") {
            Some(_) => format!("{directory}/vulkan_scoria.dll").replace('/', "\\"),
            None => format!("{directory}/libvulkan_scoria.so"),
        }
        .into();
        fs::write(profile_dir.join(name), format!("{manifest:#}\n"))?;
    }
    Ok(())
}
