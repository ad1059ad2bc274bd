//! What the library offers to the dynamic linker, and what it asks of it.

use scoria_cts::library;
use std::process::Command;

fn inspect(tool: &str, options: &[&str]) -> String {
    let output = Command::new(tool).args(options).arg(library()).output().unwrap();
    assert!(output.status.success(), "{tool} failed");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn only_the_loader_interface_is_exported() {
    let symbols = inspect("nm", &["--dynamic", "--defined-only", "--just-symbols"]);
    let mut symbols: Vec<_> = symbols.lines().collect();
    symbols.sort();
    assert_eq!(
        symbols,
        ["vk_icdGetInstanceProcAddr", "vk_icdGetPhysicalDeviceProcAddr", "vk_icdNegotiateLoaderICDInterfaceVersion"]
    );
}

#[test]
fn only_the_c_runtime_is_linked() {
    let runtime = ["libc.", "libm.", "libdl.", "libpthread.", "libgcc_s.", "ld-linux"];
    let headers = inspect("objdump", &["--private-headers"]);
    let needed: Vec<_> = headers.lines().filter_map(|line| line.trim().strip_prefix("NEEDED")).map(str::trim).collect();
    assert!(needed.contains(&"libc.so.6"));
    assert!(needed.iter().all(|library| runtime.iter().any(|name| library.starts_with(name))), "{needed:?}");
}
