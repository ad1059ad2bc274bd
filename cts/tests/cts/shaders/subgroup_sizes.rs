//! Subgroups of each size, chosen by a pipeline or by the environment.

use scoria_cts::*;

const SIZES: [usize; 4] = [8, 16, 32, 64];
const INVOCATIONS: usize = 192;

/// Every third invocation is inactive in the branch.
const SOURCE: &str = "
    #extension GL_KHR_shader_subgroup_arithmetic : require
    #extension GL_KHR_shader_subgroup_ballot : require
    #extension GL_KHR_shader_subgroup_shuffle : require
    layout(local_size_x = 192) in;
    layout(binding = 0) buffer Results { uint results[][8]; };
    shared uint totals[24];
    void main() {
        uint lane = gl_SubgroupInvocationID, i = gl_SubgroupID * gl_SubgroupSize + lane;
        uint total = subgroupAdd(i);
        if (subgroupElect()) totals[gl_SubgroupID] = total;
        barrier();
        results[i][0] = gl_SubgroupSize;
        results[i][1] = totals[(gl_SubgroupID + 1) % gl_NumSubgroups];
        results[i][2] = subgroupShuffle(i * i, gl_SubgroupSize - 1 - lane);
        results[i][3] = subgroupShuffleXor(i, gl_SubgroupSize / 2);
        if (i % 3 != 0) {
            uvec4 ballot = subgroupBallot(true);
            results[i][4] = ballot.x;
            results[i][5] = ballot.y;
            results[i][6] = subgroupExclusiveAdd(i);
            results[i][7] = subgroupBroadcastFirst(i);
        }
    }";

fn expected(size: usize, index: usize) -> [u32; 8] {
    let lane = index % size;
    let first = index - lane;
    let next = (first + size) % INVOCATIONS;
    let active = || (first..first + size).filter(|other| other % 3 != 0);
    let ballot: usize = active().map(|other| 1 << (other - first)).sum();
    let everywhere = [size, (next..next + size).sum(), (first + size - 1 - lane).pow(2), index ^ (size / 2)];
    let in_branch = [ballot, ballot >> 32, active().filter(|&other| other < index).sum(), active().min().unwrap()];
    let words = [everywhere, if index.is_multiple_of(3) { [0; 4] } else { in_branch }].concat();
    std::array::from_fn(|word| words[word] as u32)
}

fn check(gpu: &Gpu, required: Option<usize>, size: usize) {
    let results = gpu.zeroed::<[u32; 8]>(INVOCATIONS);
    let bindings = gpu.bindings(&[results.storage()]);
    let created = gpu.with_stages(&[Shader::compute(SOURCE)], |stages| {
        let mut requirement = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        let mut stage = stages[0].flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
        if let Some(size) = required {
            requirement.required_subgroup_size = size as u32;
            stage = stage.push_next(&mut requirement);
        }
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(bindings.layout);
        // SAFETY: the structures outlive the call.
        Ok(unsafe { gpu.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) }.unwrap()[0])
    });
    gpu.run(|commands| {
        commands.bind(&Pipeline { handle: gpu.keep(created), bind_point: vk::PipelineBindPoint::COMPUTE, bindings });
        commands.dispatch([1; 3]);
    });
    for (index, result) in results.read::<[u32; 8]>().into_iter().enumerate() {
        assert_eq!(result, expected(size, index), "invocation {index}, in subgroups of {size}");
    }
}

#[test]
fn a_pipeline_gets_the_size_that_it_requires_in_every_tier() {
    let tiers: [&[_]; 3] = [
        &[("SCORIA_DEBUG", "general")],
        &[("SCORIA_DEBUG", "hot"), ("SCORIA_SUBGROUP_SIZE", "32")],
        &[("SCORIA_DEBUG", "hot"), ("SCORIA_ISA", "baseline")],
    ];
    let outcomes = in_children(&tiers, || {
        let gpu = Gpu::new();
        SIZES.into_iter().for_each(|size| check(&gpu, Some(size), size));
        Vec::new()
    });
    outcomes.iter().for_each(|outcome| assert_eq!(outcome.log, ""));
}

#[test]
fn the_environment_sets_the_size_that_the_device_reports_and_that_other_pipelines_get() {
    let environments = ["8", "16", "32", "64"].map(|size| [("SCORIA_SUBGROUP_SIZE", size)]);
    let outcomes = in_children(&environments.each_ref().map(|variables| &variables[..]), || {
        let gpu = Gpu::new();
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
        // SAFETY: the physical device belongs to the instance.
        unsafe { gpu.instance.get_physical_device_properties2(gpu.instance.physical, &mut properties) };
        check(&gpu, None, subgroups.subgroup_size as usize);
        vec![subgroups.subgroup_size as u8]
    });
    assert_eq!(Vec::from_iter(outcomes.iter().map(|outcome| usize::from(outcome.bytes[0]))), SIZES);
}
