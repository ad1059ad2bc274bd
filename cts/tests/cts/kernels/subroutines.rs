//! Large functions that are called often.

use super::*;
use crate::compute::in_both_tiers;

const LIMBS: usize = 8;
const CALLS: usize = 540;
const INVOCATIONS: usize = 24;

/// The low 256 bits of `a * b + 1`.
fn product(a: [u32; LIMBS], b: [u32; LIMBS]) -> [u32; LIMBS] {
    let mut result = [0; LIMBS];
    result[0] = 1;
    for i in 0..LIMBS {
        let mut carry = 0;
        for j in 0..LIMBS - i {
            let sum = u64::from(a[i]) * u64::from(b[j]) + u64::from(result[i + j]) + carry;
            result[i + j] = sum as u32;
            carry = sum >> 32;
        }
    }
    result
}

/// [`product`] without a loop, called [`CALLS`] times. Only the odd invocations make the last call.
fn shader() -> Shader {
    let step = |i: usize, j: usize| {
        let limb = i + j;
        let carry = if j == 0 { "0" } else { "(sum >> 32)" };
        format!("sum = uint64_t(a[{i}]) * b[{j}] + result[{limb}] + {carry}; result[{limb}] = uint(sum);\n")
    };
    let steps: String = (0..LIMBS).flat_map(|i| (0..LIMBS - i).map(move |j| step(i, j))).collect();
    let calls = "x = product(x, factor);\n".repeat(CALLS - 1);
    Shader::compute(&format!(
        "#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
         layout(local_size_x = {INVOCATIONS}) in;
         layout(binding = 0) buffer Numbers {{ uint numbers[][{LIMBS}]; }};
         uint[{LIMBS}] product(uint a[{LIMBS}], uint b[{LIMBS}]) {{
             uint result[{LIMBS}] = uint[](1, 0, 0, 0, 0, 0, 0, 0);
             uint64_t sum;
             {steps}
             return result;
         }}
         void main() {{
             uint factor[{LIMBS}] = numbers[gl_LocalInvocationIndex], x[{LIMBS}] = factor;
             {calls}
             if (gl_LocalInvocationIndex % 2 == 1) x = product(x, factor);
             numbers[gl_LocalInvocationIndex] = x;
         }}"
    ))
}

#[test]
fn a_shader_may_call_a_256_bit_product_540_times() {
    in_both_tiers(|| {
        let mut rng = fastrand::Rng::with_seed(3);
        let factors: [[u32; LIMBS]; INVOCATIONS] = std::array::from_fn(|_| std::array::from_fn(|_| rng.u32(..) | 1));
        let gpu = Gpu::new();
        let numbers = gpu.buffer(&factors);
        gpu.compute(&shader(), &[numbers.storage()], [1; 3]);
        let expected = |index: usize| (1..CALLS + index % 2).fold(factors[index], |x, _| product(x, factors[index]));
        assert_eq!(numbers.read::<[u32; LIMBS]>(), Vec::from_iter((0..INVOCATIONS).map(expected)));
        numbers.read()
    });
}
