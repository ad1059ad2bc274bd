//! Barriers and workgroup memory.

use super::*;

#[test]
fn a_scan_passes_a_barrier_in_every_step() {
    let source = "layout(local_size_x = 100) in;
        shared uint sums[100];
        void main() {
            uint own = gl_LocalInvocationID.x, sum = words[gl_GlobalInvocationID.x];
            for (uint step = 1; step < 100; step *= 2) {
                sums[own] = sum;
                barrier();
                if (own >= step) sum += sums[own - step];
                barrier();
            }
            results[gl_GlobalInvocationID.x] = sum;
        }";
    let input = random_words(300, 5);
    let sum_up_to = |index: usize| input[index / 100 * 100..=index].iter().copied().fold(0, u32::wrapping_add);
    let expected: Vec<u32> = (0..300).map(sum_up_to).collect();
    in_both_tiers(|| check(source, &input, [3, 1, 1], &expected));
}

#[test]
fn atomics_count_in_workgroup_memory_and_then_in_a_buffer() {
    let source = "layout(local_size_x = 64) in;
        shared uint bins[64];
        void main() {
            bins[gl_LocalInvocationID.x] = 0;
            barrier();
            atomicAdd(bins[words[gl_GlobalInvocationID.x] % 64], 1);
            barrier();
            atomicAdd(results[gl_LocalInvocationID.x], bins[gl_LocalInvocationID.x]);
        }";
    let input = random_words(64 * 500, 6);
    let expected: Vec<u32> = (0..64).map(|bin| input.iter().filter(|&word| word % 64 == bin).count() as u32).collect();
    check(source, &input, [500, 1, 1], &expected);
}

#[test]
fn idle_lanes_neither_store_nor_count_in_workgroup_memory() {
    let source = "layout(local_size_x = 64) in;
        shared uint marks[64], counts[4];
        void main() {
            uint own = gl_LocalInvocationID.x, ticket = 0;
            marks[own] = 0;
            if (own < 4) counts[own] = 0;
            barrier();
            if (words[own] % 3 == 0) {
                marks[own ^ 21] = own + 1;
                ticket = atomicAdd(counts[words[own] % 4], 1);
            }
            barrier();
            results[own] = marks[own] | counts[own % 4] << 8;
            if (words[own] % 3 == 0) atomicOr(results[64 + words[own] % 4], 1u << ticket);
        }";
    let input = random_words(68, 8);
    let count = |bin| input[..64].iter().filter(|&word| word % 3 == 0 && word % 4 == bin).count() as u32;
    let mark = |own: u32| if input[own as usize].is_multiple_of(3) { own + 1 } else { 0 };
    let tickets = (0..4).map(|bin| (1 << count(bin)) - 1);
    let expected: Vec<u32> = (0..64).map(|own| mark(own ^ 21) | count(own % 4) << 8).chain(tickets).collect();
    in_both_tiers(|| check(source, &input, [1, 1, 1], &expected));
}

#[test]
fn invocations_that_have_left_hold_up_no_barrier() {
    let source = "layout(local_size_x = 64) in;
        shared uint passed[64];
        void main() {
            uint own = gl_LocalInvocationID.x;
            if (own >= words[0]) return;
            passed[own] = own + 1;
            barrier();
            results[own] = passed[words[0] - 1 - own];
        }";
    let expected: Vec<u32> = (0..64).map(|own| 21u32.saturating_sub(own)).collect();
    check(source, &[21], [1, 1, 1], &expected);
}

#[test]
fn wild_indices_into_workgroup_memory_harm_nothing_else() {
    let source = "layout(local_size_x = 64) in;
        shared uint small[4];
        void main() {
            uint own = gl_GlobalInvocationID.x, kept = words[own];
            small[kept | 0x100000] = 0;
            small[own + words[0] % 0x100000 + 0x100000] = 0;
            barrier();
            results[own] = kept + min(small[kept], 0);
        }";
    let input = random_words(256, 7);
    check(source, &input, [4, 1, 1], &input);
}
