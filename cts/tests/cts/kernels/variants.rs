//! One pipeline that meets many kinds of image and sampler.

use super::*;
use crate::compute::in_both_tiers;
use vk::{ComponentSwizzle as Swizzle, SamplerAddressMode as Address};

const TEXELS: [[f32; 4]; 2] = [[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]];
const SWIZZLES: [Swizzle; 4] = [Swizzle::R, Swizzle::G, Swizzle::B, Swizzle::A];

/// Samples the middle of the texel that would come after the last.
const SAMPLE: &str = "
    layout(binding = 0) uniform sampler2D picture;
    layout(binding = 1) buffer Results { vec4 results[]; };
    layout(push_constant) uniform Push { uint index; };
    void main() { results[index] = textureLod(picture, vec2(1.25, 0.5), 0); }";

/// One of 512 ways to read a texture, each of which needs hot code of its own, and what it gives.
fn state(gpu: &Gpu, texture: &Image, number: usize) -> (Binding, [f32; 4]) {
    let components = [1, 3, 5, 7].map(|shift| number >> shift & 3);
    let [r, g, b, a] = components.map(|component| SWIZZLES[component]);
    let view = gpu.view(texture, |view| view.components(vk::ComponentMapping { r, g, b, a }));
    let address = [Address::REPEAT, Address::CLAMP_TO_EDGE][number % 2];
    let sampler = gpu.sampler(&vk::SamplerCreateInfo::default().address_mode_u(address));
    (view.sampled(sampler), components.map(|component| TEXELS[number % 2][component]))
}

fn texture(gpu: &Gpu) -> Image {
    let texture = gpu.image(vk::Format::R32G32B32A32_SFLOAT, 2, 1);
    gpu.write_image(&texture, &TEXELS);
    texture
}

/// Runs one pipeline with each of so many states. `on_creation` runs between its creation and its first use.
fn sample_in_states(gpu: &Gpu, count: usize, cache: vk::PipelineCache, on_creation: impl FnOnce()) {
    let texture = texture(gpu);
    let results = gpu.zeroed::<[f32; 4]>(count);
    let (pictures, expected): (Vec<_>, Vec<_>) = (0..count).map(|number| state(gpu, &texture, number)).unzip();
    let sets = Vec::from_iter(pictures.into_iter().map(|picture| gpu.bindings(&[picture, results.storage()])));
    let pipeline = gpu.cached_compute_pipeline(&Shader::compute(SAMPLE), &sets[0], cache).unwrap();
    on_creation();
    gpu.run(|commands| {
        for (index, &bindings) in (0u32..).zip(&sets) {
            commands.push(&pipeline, &[index]);
            bind_and_dispatch(commands, &Pipeline { bindings, ..pipeline }, 1);
        }
    });
    assert_eq!(results.read::<[f32; 4]>(), expected);
}

fn hot_kernels(log: &str) -> usize {
    log.matches("made hot code for a compute kernel").count()
}

#[test]
fn each_of_500_states_gives_its_result_and_can_have_hot_code() {
    let tiers = ["", "hot"].map(|tier| [("SCORIA_DEBUG", tier), ("SCORIA_LOG", "debug")]);
    let outcomes = in_children(&tiers.each_ref().map(|variables| &variables[..]), || {
        sample_in_states(&Gpu::new(), 500, vk::PipelineCache::null(), || {});
        Vec::new()
    });
    assert_eq!(hot_kernels(&outcomes[1].log), 500);
}

#[test]
fn a_pipeline_cache_does_not_change_while_commands_run() {
    in_both_tiers(|| {
        let gpu = Gpu::new();
        let cache = gpu.pipeline_cache(&[]);
        let mut before = Vec::new();
        sample_in_states(&gpu, 8, cache, || before = gpu.cache_data(cache));
        assert!(gpu.cache_data(cache) == before);
        Vec::new()
    });
}

/// Five kinds are more than one operation inlines, so some go on through routines.
#[test]
fn textures_chosen_at_run_time_get_inline_code_and_keep_their_results() {
    const TEXTURES: usize = 5;
    const LANES: usize = 32;
    let shader = Shader::compute(&format!(
        "#extension GL_EXT_nonuniform_qualifier : require
         layout(local_size_x = {LANES}) in;
         layout(binding = 0) uniform sampler2D pictures[{TEXTURES}];
         layout(binding = 1) buffer Results {{ vec4 results[]; }};
         layout(push_constant) uniform Push {{ uint run_length; }};
         void main() {{
             uint i = gl_GlobalInvocationID.x;
             results[i] = textureLod(pictures[nonuniformEXT(i / run_length % {TEXTURES})], vec2(1.25, 0.5), 0);
         }}"
    ));
    let outcome = in_child(&[("SCORIA_DEBUG", "hot"), ("SCORIA_LOG", "debug")], || {
        let gpu = Gpu::new();
        let texture = texture(&gpu);
        let (pictures, colors): (Vec<_>, Vec<_>) = (0..TEXTURES).map(|kind| state(&gpu, &texture, 37 * kind)).unzip();
        let results = gpu.zeroed::<[f32; 4]>(TEXTURES * LANES);
        let bindings = gpu.bindings(&[Binding::array(pictures), results.storage()]);
        let pipeline = gpu.compute_pipeline(&shader, &bindings).unwrap();
        for run_length in [LANES, LANES, 1, 11, LANES] {
            results.write(&[[0f32; 4]; TEXTURES * LANES]);
            gpu.run(|commands| {
                commands.push(&pipeline, &[run_length as u32]);
                bind_and_dispatch(commands, &pipeline, TEXTURES as u32);
            });
            let expected = (0..TEXTURES * LANES).map(|index| colors[index / run_length % TEXTURES]);
            assert_eq!(results.read::<[f32; 4]>(), Vec::from_iter(expected), "in runs of {run_length}");
        }
        Vec::new()
    });
    assert!(hot_kernels(&outcome.log) > 1, "no code was made for the kinds that were met:\n{}", outcome.log);
}
