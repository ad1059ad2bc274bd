//! Quads outside fragment shaders: derivatives and votes.

use super::Assembly;
use scoria_cts::*;

/// For each invocation of a workgroup of 6 by 4, the fine derivatives of the square of its index.
fn derivatives(group: &str) -> Vec<[f32; 2]> {
    let gpu = Gpu::new();
    let results = gpu.zeroed::<[f32; 2]>(24);
    let shader = Shader::compute(&format!(
        "#extension GL_NV_compute_shader_derivatives : require
         layout(local_size_x = 6, local_size_y = 4, derivative_group_{group}NV) in;
         layout(binding = 0) buffer Results {{ vec2 results[]; }};
         void main() {{
             float square = gl_LocalInvocationIndex * gl_LocalInvocationIndex;
             results[gl_LocalInvocationID.y * 6 + gl_LocalInvocationID.x] = vec2(dFdxFine(square), dFdyFine(square));
         }}"
    ));
    gpu.compute(&shader, &[results.storage()], [1; 3]);
    results.read()
}

fn rise(from: u32, step: u32) -> f32 {
    ((from + step).pow(2) - from.pow(2)) as f32
}

#[test]
fn a_compute_shader_takes_derivatives_in_squares_or_in_runs_of_four() {
    assert_eq!(derivatives("quads"), Vec::from_iter((0..24).map(|i| [rise(i & !1, 1), rise(i - i / 6 % 2 * 6, 6)])));
    assert_eq!(derivatives("linear"), Vec::from_iter((0..24).map(|i| [rise(i & !1, 1), rise(i & !2, 2)])));
}

#[test]
fn a_quad_votes_by_itself() {
    // The assembler is older than QuadControlKHR, OpGroupNonUniformQuadAllKHR and OpGroupNonUniformQuadAnyKHR.
    let votes = Assembly {
        capabilities: r#"OpCapability !5087  OpExtension "SPV_KHR_quad_control""#,
        body: "%low = OpULessThan %bool %x %c6
               OpNop
               !0x000413f6 %bool %all %low
               !0x000413f7 %bool %any %low
               %first = OpSelect %uint %all %c2 %c0
               %second = OpSelect %uint %any %c1 %c0
               %result = OpIAdd %uint %first %second",
        ..Assembly::default()
    };
    votes.check(&Gpu::unvalidated(), &[], |x| [3, 1, 0, 0][x as usize / 4]);
}
