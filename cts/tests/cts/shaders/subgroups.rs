//! Each class of subgroup operation, with some lanes inactive.

use scoria_cts::*;

const SIZE: usize = 16;
const VALUES: [i32; 2 * SIZE] =
    [5, -3, 0, 8, 2, 0, -7, 4, 0, 1, 9, 9, 0, -2, 6, 3, 0, 2, -1, 1, 0, 0, 3, -4, 7, 0, 1, -5, 2, 2, 0, 1];

/// Evaluates `expression` where `x` is not zero. `expected` takes the subgroup's values and the lane.
fn check(gpu: &Gpu, expression: &str, expected: impl Fn(&[i32], usize) -> i32) {
    let classes = ["vote", "arithmetic", "ballot", "shuffle", "shuffle_relative", "clustered", "quad"];
    let extensions = classes.map(|class| format!("#extension GL_KHR_shader_subgroup_{class} : require\n")).concat();
    let shader = Shader::compute(&format!(
        "{extensions}
         layout(local_size_x = 32) in;
         layout(binding = 0) buffer Values {{ int values[]; }};
         void main() {{
             uint lane = gl_SubgroupInvocationID, i = gl_SubgroupID * gl_SubgroupSize + lane;
             int x = values[i], before = subgroupShuffleUp(x, 1), across = subgroupQuadSwapDiagonal(x);
             int mirrored = subgroupShuffle(x, 15 - lane);
             if (x != 0) values[i] = int({expression});
         }}"
    ));
    let values = gpu.buffer(&VALUES);
    gpu.compute(&shader, &[values.storage()], [1; 3]);
    let of = |i: usize| if VALUES[i] == 0 { 0 } else { expected(&VALUES[i / SIZE * SIZE..][..SIZE], i % SIZE) };
    assert_eq!(values.read::<i32>(), Vec::from_iter((0..VALUES.len()).map(of)), "{expression}");
}

fn active(values: &[i32]) -> impl Iterator<Item = i32> {
    values.iter().copied().filter(|&value| value != 0)
}

#[test]
fn reductions_and_scans_skip_inactive_lanes() {
    let gpu = Gpu::new();
    check(&gpu, "subgroupMul(float(x))", |all, _| active(all).product());
    check(&gpu, "subgroupInclusiveAdd(x)", |all, lane| all[..=lane].iter().sum());
    check(&gpu, "subgroupExclusiveMin(x)", |all, lane| active(&all[..lane]).min().unwrap_or(i32::MAX));
    check(&gpu, "subgroupClusteredMax(-abs(x), 4)", |all, lane| {
        -active(&all[lane & !3..][..4]).map(i32::abs).min().unwrap()
    });
    check(&gpu, "subgroupXor(x < 5)", |all, _| active(all).filter(|&x| x < 5).count() as i32 % 2);
}

#[test]
fn votes_and_ballots_count_active_lanes() {
    let gpu = Gpu::new();
    check(&gpu, "subgroupElect()", |all, lane| (active(&all[..lane]).count() == 0).into());
    check(&gpu, "subgroupAll(x != 8) && subgroupAllEqual(x != 0)", |all, _| (!all.contains(&8)).into());
    check(&gpu, "subgroupBroadcastFirst(x)", |all, _| active(all).next().unwrap());
    let below = |all: &[i32], lane| active(&all[..lane]).filter(|&x| x < 6).count() as i32;
    check(&gpu, "subgroupBallotExclusiveBitCount(subgroupBallot(x < 6))", below);
    check(&gpu, "subgroupBallotBitCount(subgroupBallot(x < 6) & gl_SubgroupLtMask)", below);
}

#[test]
fn shuffles_read_other_lanes() {
    let expected =
        |all: &[i32], lane: usize| all[lane.saturating_sub(1)] + 20 * all[lane ^ 3] + 400 * all[SIZE - 1 - lane];
    check(&Gpu::new(), "(lane == 0 ? x : before) + 20 * across + 400 * mirrored", expected);
}
