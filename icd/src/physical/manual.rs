//! Keeps `docs/features.md` equal to what the tables say. Run the test with `BLESS=1` to rewrite the page.

use super::feature_table::{self, Feature};
use super::{extensions, properties};
use crate::headers as vk;
use std::fmt::Debug;

const INTRODUCTION: &str = "\
# Features, extensions and limits

This page is generated from the driver's tables in `icd/src/physical`: `BLESS=1 cargo test --lib manual` rewrites it.

Scoria is one Vulkan 1.4 device of type CPU. It has one family of four queues that can do everything, and its memory is
device-local, host-visible, coherent and cached. A second type of memory, with the same properties, is for sparse
resources. The heap is the machine's memory, or the container's limit if that is lower.
Khronos has not certified the driver, so `conformanceVersion` is 0.0.0.0, and its vendor and
driver IDs are not registered.
";

const LEFT_OUT: &str = "
## Extensions that are left out

lavapipe 26.2 has these as well.

| Extensions | Why Scoria lacks them |
|---|---|
| `descriptor_heap`, `shader_untyped_pointers`, `device_address_commands` | They are newer than the dEQP and the shader tools that we test with. Descriptor buffers and buffer objects do the same jobs |
| `NV_cooperative_matrix2` | It is one vendor's. `KHR_cooperative_matrix` serves the same programs |
| `debug_marker` | The loader's `debug_utils` has replaced it |
| `hdr_metadata` | Surfaces are sRGB only |
| `shader_enqueue` | It is provisional |
| `external_memory_dma_buf`, `image_drm_format_modifier` | They need `/dev/udmabuf`, which our test machines lack. Without it lavapipe has neither |
";

/// Names in code style, wrapped into lines.
fn paragraph<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for name in names {
        match lines.last_mut() {
            Some(line) if line.len() + name.len() < 115 => line.push_str(&format!(", `{name}`")),
            _ => lines.push(format!("`{name}`")),
        }
    }
    lines.join(",\n")
}

fn extension_section(title: &str, extensions: impl Iterator<Item = extensions::Extension>) -> String {
    let mut names: Vec<_> = extensions.map(|extension| extension.name()).collect();
    names.sort_unstable();
    format!("\n## {title}\n\n{}\n", paragraph(names.into_iter()))
}

fn feature_section((title, features): (&str, impl Iterator<Item = &'static Feature>)) -> String {
    let (present, absent): (Vec<_>, _) = features.partition(|it| it.is_supported());
    let [present, absent] = [present, absent].map(|features| paragraph(features.iter().map(|it| it.name)));
    format!("\n### {title}\n\n{present}\n\nNot supported:\n{absent}\n")
}

/// A row for each member that is not zero, from the text that `ash` prints.
fn limit_section(title: &str, structure: impl Debug) -> String {
    let printed =
        format!("{structure:#?}").replace("[\n        ", "").replace(",\n        ", ", ").replace(",\n    ]", "");
    let members = printed.lines().filter_map(|line| line.strip_prefix("    ")?.strip_suffix(',')?.split_once(": "));
    let is_limit = |name: &str| {
        !["s_type", "p_", "optimal_tiling_", "_marker", "device_", "driver_", " "].iter().any(|it| name.starts_with(it))
    };
    let rows = members.filter(|&(name, value)| is_limit(name) && value != "0");
    let rows: String = rows.map(|(name, value)| format!("| `{name}` | {} |\n", value.replace(" | ", ", "))).collect();
    format!("\n### {title}\n\n| Name | Value |\n|---|---|\n{rows}")
}

fn page() -> String {
    [
        INTRODUCTION.to_owned(),
        extension_section("Instance extensions", extensions::of_instance()),
        extension_section("Device extensions", extensions::of_device(vk::API_VERSION_1_4)),
        LEFT_OUT.to_owned(),
        "\n## Features\n".to_owned(),
        feature_table::tables().map(feature_section).collect(),
        "\n## Limits and properties\n\nThose that are zero or false are left out.\n".to_owned(),
        limit_section("Vulkan 1.0", super::limits::LIMITS),
        limit_section("Vulkan 1.1", properties::vulkan_1_1()),
        limit_section("Vulkan 1.2", properties::vulkan_1_2()),
        limit_section("Vulkan 1.3", properties::vulkan_1_3()),
        limit_section("Vulkan 1.4", properties::vulkan_1_4()),
    ]
    .concat()
}

#[test]
fn the_page_of_features_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/features.md");
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(path, page()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page(), "docs/features.md is stale: run this test with BLESS=1");
}
