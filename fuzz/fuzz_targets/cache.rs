//! Damage never gets into a cache, and any bytes give one that survives being written and read again.

#![no_main]

use scoria_compiler::stage::{LaneCounts, TypedSource};
use scoria_runtime::kernels::{Cache, KernelService, ServiceOptions, Sources};
use std::sync::LazyLock;

/// A cache with real code in it. Its checksums depend on the build, so it cannot be a file of the corpus.
static SOUND: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let service = KernelService::new(ServiceOptions::default()).unwrap();
    let cache = Cache::default();
    for lanes in [4, 8, 16] {
        let source = TypedSource::<()>::new("empty", None, LaneCounts::exactly(lanes), lanes, |_, _| {});
        service.begin(Some(&cache), Sources::Compiler { nesting: 0 }).program(source).unwrap();
    }
    cache.to_bytes(usize::MAX).0
});

fn contents(bytes: &[u8]) -> Vec<u8> {
    Cache::from_bytes(bytes).to_bytes(usize::MAX).0
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let damage = bytes.iter().chain(std::iter::repeat(&0));
    let damaged: Vec<u8> = SOUND.iter().zip(damage).map(|(sound, damage)| sound ^ damage).collect();
    assert!(SOUND.starts_with(&contents(&damaged)), "damaged data was kept");

    // As a cache of its own the input may hold entries, since libFuzzer copies checksums out of the comparison.
    let kept = contents(bytes);
    assert!(kept.len() <= bytes.len(), "data was made up");
    assert_eq!(contents(&kept), kept);
});
