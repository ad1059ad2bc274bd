//! A pipeline cache never changes a result, whatever has happened to its data.

use super::scene::render;
use scoria_cts::*;

/// That of `VkPipelineCacheHeaderVersionOne`.
const HEADER_BYTES: usize = 32;

#[test]
fn cold_and_warm_caches_give_the_same_bits() {
    let render_from = |data: &[u8]| {
        let gpu = Gpu::new();
        let cache = gpu.pipeline_cache(data);
        (render(&gpu, cache), gpu.cache_data(cache))
    };
    let (cold, data) = render_from(&[]);
    assert!(data.len() > HEADER_BYTES + 1000, "the cache holds no code");
    assert!(render_from(&data).0 == cold);
}

#[test]
fn damaged_data_is_never_executed() {
    let shader = Shader::compute(
        "layout(local_size_x = 16) in;
         layout(binding = 0) buffer Numbers { uint numbers[]; };
         void main() { numbers[gl_LocalInvocationIndex] = gl_LocalInvocationIndex * 0x01020304 + 5; }",
    );
    let run_from = |data: &[u8]| {
        let gpu = Gpu::unvalidated();
        let cache = gpu.pipeline_cache(data);
        let numbers = gpu.zeroed::<u32>(16);
        let pipeline = gpu.cached_compute_pipeline(&shader, &gpu.bindings(&[numbers.storage()]), cache).unwrap();
        gpu.run(|commands| {
            commands.bind(&pipeline);
            commands.dispatch([1, 1, 1]);
        });
        assert!(numbers.read::<u32>().into_iter().eq((0..16).map(|index| index * 0x0102_0304 + 5)));
        gpu.cache_data(cache)
    };
    let sound = run_from(&[]);
    assert!(sound.len() > HEADER_BYTES, "the cache holds no code");
    let mut random = fastrand::Rng::with_seed(7);
    // Each field of the header in turn, as for another version or CPU, and then anywhere.
    let places: Vec<_> = (0..HEADER_BYTES).step_by(4).chain((0..24).map(|_| random.usize(..sound.len()))).collect();
    for place in places {
        let mut damaged = sound.clone();
        damaged[place] ^= random.u8(1..);
        run_from(&damaged);
        run_from(&sound[..place]);
    }
}
