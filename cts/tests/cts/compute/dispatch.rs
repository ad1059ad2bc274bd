//! Each invocation runs once, with the right IDs, however workgroups fall on vectors and threads.

use super::*;

#[test]
fn every_invocation_runs_once_with_its_ids() {
    let sizes = [[1, 1, 1], [1, 3, 1], [1, 7, 3], [4, 3, 2], [5, 2, 3], [8, 2, 1], [48, 1, 1]];
    let run = |size: [u32; 3], groups: [u32; 3]| {
        let [x, y, z] = size;
        let extent: [u32; 3] = std::array::from_fn(|axis| size[axis] * groups[axis]);
        let source = format!(
            "layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;
             void main() {{
                 uvec3 id = gl_GlobalInvocationID, extent = gl_NumWorkGroups * gl_WorkGroupSize;
                 results[(id.z * extent.y + id.y) * extent.x + id.x] += 1 + gl_LocalInvocationIndex + 1000 * gl_WorkGroupID.x;
             }}"
        );
        let expected = |index: u32| {
            let id = [index % extent[0], index / extent[0] % extent[1], index / extent[0] / extent[1]];
            1 + (id[2] % z * y + id[1] % y) * x + id[0] % x + 1000 * (id[0] / x)
        };
        check(&source, &[0], groups, &(0..extent.iter().product()).map(expected).collect::<Vec<_>>())
    };
    in_both_tiers(|| {
        sizes.into_iter().flat_map(|size| [run(size, [37, 3, 2]), run(size, [203, 3, 2])]).flatten().collect()
    });
}

#[test]
fn divergent_loops_run_to_their_own_ends() {
    let source = "layout(local_size_x = 20) in;
        void main() {
            uint steps = 0;
            for (uint n = gl_GlobalInvocationID.x + 1; n != 1; steps++) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
            results[gl_GlobalInvocationID.x] = steps;
        }";
    let next = |&n: &u32| (n != 1).then_some(if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    let expected: Vec<u32> = (1..=200).map(|n| std::iter::successors(Some(n), next).count() as u32 - 1).collect();
    in_both_tiers(|| check(source, &[0], [10, 1, 1], &expected));
}

#[test]
fn a_workgroup_may_wait_for_the_one_before() {
    let source = "layout(local_size_x = 1) in;
        void main() {
            uint own = gl_WorkGroupID.x, before = 1;
            if (own > 0) do before = atomicAdd(results[own - 1], 0); while (before == 0);
            atomicExchange(results[own], before + 1);
        }";
    check(source, &[0], [3000, 1, 1], &(2..3002).collect::<Vec<_>>());
}

#[test]
fn a_row_of_workgroups_may_be_as_long_as_a_signed_integer() {
    const GROUPS: u32 = 3_000_000;
    let gpu = Gpu::new();
    let longest = gpu.instance.properties().limits.max_compute_work_group_count[0];
    assert_eq!(longest, i32::MAX as u32);
    let totals = gpu.zeroed::<u32>(3);
    let shader = Shader::compute(
        "layout(local_size_x = 2) in;
         layout(binding = 0) buffer Totals { uint count, sum, last; };
         void main() {
             if (gl_WorkGroupID.x % 1000 != 999 && gl_WorkGroupID.x < 0x7fff0000) return;
             atomicAdd(count, 1);
             atomicAdd(sum, gl_WorkGroupID.x);
             atomicMax(last, gl_GlobalInvocationID.x);
         }",
    );
    gpu.compute(&shader, &[totals.storage()], [GROUPS, 1, 1]);
    let sum = (999..GROUPS).step_by(1000).fold(0u32, |sum, group| sum.wrapping_add(2 * group));
    assert_eq!(totals.read::<u32>(), [2 * GROUPS / 1000, sum, 2 * GROUPS - 1]);

    totals.write(&[0u32; 3]);
    let stage = |stages: &[vk::PipelineShaderStageCreateInfo], layout| {
        let info = vk::ComputePipelineCreateInfo::default().flags(vk::PipelineCreateFlags::DISPATCH_BASE);
        // SAFETY: the structures outlive the call.
        unsafe { gpu.create_compute_pipelines(Default::default(), &[info.stage(stages[0]).layout(layout)], None) }
    };
    let bindings = gpu.bindings(&[totals.storage()]);
    let handle = gpu.keep(gpu.with_stages(&[shader], |stages| Ok(stage(stages, bindings.layout).unwrap()[0])));
    gpu.run(|commands| {
        commands.bind(&Pipeline { handle, bind_point: vk::PipelineBindPoint::COMPUTE, bindings });
        // SAFETY: the command buffer is being recorded.
        unsafe { gpu.cmd_dispatch_base(commands.handle, longest - 5, 0, 0, 5, 1, 1) };
    });
    assert_eq!([0, 2].map(|word| totals.read::<u32>()[word]), [10, 2 * longest - 1]);
}
