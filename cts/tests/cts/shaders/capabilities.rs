//! Capabilities and extensions, against the device's features.

use super::{Assembly, is_accepted, map};
use scoria_cts::*;

fn declaring(capabilities: &str) -> Assembly<'_> {
    Assembly { capabilities, body: "%result = OpIAdd %uint %x %c1", ..Assembly::default() }
}

#[test]
fn what_the_driver_lacks_is_refused_by_name() {
    let lacking = [
        ("OpCapability FragmentDensityEXT", "FragmentDensityEXT"),
        ("OpCapability RayTracingMotionBlurNV", "RayTracingMotionBlurNV"),
        (r#"OpExtension "SPV_NV_shader_sm_builtins""#, "SPV_NV_shader_sm_builtins"),
        (r#"%set = OpExtInstImport "OpenCL.std""#, "OpenCL.std"),
    ];
    let outcome = in_child(&[], || {
        let gpu = Gpu::unvalidated();
        lacking.iter().map(|(declaration, _)| is_accepted(&gpu, &declaring(declaration).shader()).into()).collect()
    });
    assert_eq!(outcome.bytes, [0; 4]);
    assert!(lacking.iter().all(|(_, name)| outcome.log.contains(name)), "{}", outcome.log);
}

#[test]
fn what_the_program_forgot_to_enable_runs_with_a_warning() {
    let outcome = in_child(&[("SCORIA_LOG", "warn")], || {
        let gpu = Gpu::open(Instance::unvalidated(), |features| {
            (features.core.shader_float64, features.core.image_cube_array) = (vk::FALSE, vk::FALSE);
            features.vulkan12.shader_buffer_int64_atomics = vk::FALSE;
            features.extensions.retain(|name| **name != *ash::amd::gcn_shader::NAME);
        });
        let capabilities = r#"OpCapability Float64  OpCapability Int64  OpCapability Int64Atomics
                              OpCapability ImageCubeArray  OpCapability SampledCubeArray
                              OpExtension "SPV_AMD_gcn_shader""#;
        declaring(capabilities).check(&gpu, &[], |x| x + 1);
        Vec::new()
    });
    for forgotten in ["shaderFloat64", "ImageCubeArray", "SampledCubeArray", "VK_AMD_gcn_shader"] {
        assert!(outcome.log.contains(forgotten), "{forgotten} is not in: {}", outcome.log);
    }
    assert!(!outcome.log.contains("Int64"), "the other feature for these atomics is on: {}", outcome.log);
}

#[test]
fn a_direction_gives_its_cube_face_and_the_place_on_it() {
    let directions: [[f32; 3]; 6] =
        [[4., 1., 2.], [-4., 1., 2.], [1., 4., 2.], [1., -4., 2.], [1., 2., 4.], [1., 2., -4.]];
    let expected: [[f32; 3]; 6] = [
        [0., 0.25, 0.375],
        [1., 0.75, 0.375],
        [2., 0.625, 0.75],
        [3., 0.625, 0.25],
        [4., 0.625, 0.25],
        [5., 0.375, 0.25],
    ];
    let body = "return vec3(cubeFaceIndexAMD(x), cubeFaceCoordAMD(x));";
    assert_eq!(map::<_, [f32; 3]>(&Gpu::new(), ("vec3", "vec3", body), &directions), expected);
}

#[test]
fn time_passes_while_a_shader_runs() {
    let body = "uint64_t start = timeAMD(), now = start;
                for (uint turn = 0; turn < x && now == start; turn++) now = timeAMD();
                return u64vec2(start, now);";
    let [start, later]: [u64; 2] = map(&Gpu::new(), ("uint", "u64vec2", body), &[10_000_000u32])[0];
    assert!(start < later);
}
