//! Keeps the library mapped once it is loaded.
//!
//! Rust's standard library and our dependencies keep a few process-wide tables and thread-exit hooks. Unmapping would
//! leak the tables at each load, and leave the hooks pointing at nothing.

fn main() {
    if std::env::var_os("CARGO_CFG_UNIX").is_some() {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
