//! Compute dispatches.

mod dispatch;
mod hazards;
mod memory;
mod portability;
mod workgroups;

use scoria_cts::*;

/// Runs `body` as general code and as variants, which must give the same bytes.
pub fn in_both_tiers(body: impl FnOnce() -> Vec<u8>) {
    let outcomes = in_children(&[&[], &[("SCORIA_DEBUG", "hot")]], body);
    assert_eq!(outcomes[0].bytes, outcomes[1].bytes);
}

/// Runs a shader that reads `words` and writes `results`, and checks those.
fn check(source: &str, input: &[u32], groups: [u32; 3], expected: &[u32]) -> Vec<u8> {
    let gpu = Gpu::new();
    let words = gpu.buffer(input);
    let results = gpu.zeroed::<u32>(expected.len());
    let shader = Shader::compute(&format!(
        "layout(binding = 0) readonly buffer Words {{ uint words[]; }};
         layout(binding = 1) buffer Results {{ uint results[]; }};
         {source}"
    ));
    gpu.compute(&shader, &[words.storage(), results.storage()], groups);
    assert_eq!(results.read::<u32>(), expected);
    results.read()
}

fn random_words(count: usize, seed: u64) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| rng.u32(..)).collect()
}
