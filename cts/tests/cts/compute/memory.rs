//! Accesses that the compiler combines, clamps or moves into registers.

use super::*;

#[test]
fn a_stencil_is_right_inside_and_at_the_edges() {
    const WIDTH: i32 = 64;
    let source = "layout(local_size_x = 16, local_size_y = 2) in;
        uint at(ivec2 cell) { cell = clamp(cell, ivec2(0), ivec2(63, 3)); return words[cell.y * 64 + cell.x]; }
        void main() {
            ivec2 cell = ivec2(gl_GlobalInvocationID);
            uint sum = 0;
            for (int step = -2; step <= 2; step++) sum = sum * 3 + at(cell + ivec2(step, step / 2));
            results[cell.y * 64 + cell.x] = sum;
        }";
    let input = random_words(4 * WIDTH as usize, 1);
    let at = |x: i32, y: i32| input[(y.clamp(0, 3) * WIDTH + x.clamp(0, WIDTH - 1)) as usize];
    let filter = |index: i32| {
        (-2..=2).fold(0u32, |sum, step| {
            sum.wrapping_mul(3).wrapping_add(at(index % WIDTH + step, index / WIDTH + step / 2))
        })
    };
    let expected: Vec<u32> = (0..4 * WIDTH).map(filter).collect();
    in_both_tiers(|| check(source, &input, [4, 2, 1], &expected));
}

#[test]
fn records_that_straddle_the_end_keep_their_inside_words() {
    let source = "layout(local_size_x = 16) in;
        void main() {
            uint first = gl_GlobalInvocationID.x * 3;
            for (uint word = 0; word < 3; word++) results[first + word] = words[first + word] + 1;
        }";
    let input = random_words(25, 2);
    let expected: Vec<u32> = (0..41).map(|index| input.get(index).map_or(1, |word| word.wrapping_add(1))).collect();
    in_both_tiers(|| check(source, &input, [2, 1, 1], &expected));
}

#[test]
fn private_arrays_work_in_registers_and_in_memory() {
    let source = "layout(local_size_x = 24) in;
        void main() {
            uint own = gl_GlobalInvocationID.x, unrolled[6], indexed[6];
            for (uint i = 0; i < 6; i++) unrolled[i] = indexed[i] = words[own * 6 + i];
            uint sum = indexed[own % 6];
            for (uint i = 0; i < 6; i++) sum ^= unrolled[5 - i] << i;
            results[own] = sum;
        }";
    let input = random_words(6 * 48, 3);
    let mix = |(own, words): (usize, &[u32])| (0..6).fold(words[own % 6], |sum, i| sum ^ (words[5 - i] << i));
    let expected: Vec<u32> = input.chunks(6).enumerate().map(mix).collect();
    in_both_tiers(|| check(source, &input, [2, 1, 1], &expected));
}

#[test]
fn rotations_by_whole_bytes() {
    let source = "layout(local_size_x = 8) in;
        uint rotate(uint x, uint bits) { return x << bits | x >> 32 - bits; }
        void main() {
            uint x = words[gl_GlobalInvocationID.x];
            results[gl_GlobalInvocationID.x] = rotate(x, 8) + 3 * rotate(x, 16) + 5 * rotate(x, 24) + 7 * rotate(x, 5);
        }";
    let input = random_words(16, 4);
    let mix =
        |x: &u32| [(1, 8), (3, 16), (5, 24), (7, 5)].map(|(factor, bits)| x.rotate_left(bits).wrapping_mul(factor));
    let expected: Vec<u32> = input.iter().map(|x| mix(x).into_iter().fold(0, u32::wrapping_add)).collect();
    check(source, &input, [2, 1, 1], &expected);
}
