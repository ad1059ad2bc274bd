//! Loads that a compiler must not merge, keep or move, and buffers at the ends of their range.

use super::*;

#[test]
fn neighbouring_loads_on_both_sides_of_a_barrier() {
    let source = "layout(local_size_x = 64) in;
        shared uint passed[64];
        void main() {
            uint own = gl_LocalInvocationIndex, id = gl_GlobalInvocationID.x;
            passed[own] = words[id];
            barrier();
            results[id] = passed[63 - own] + words[id + 1];
        }";
    let input = Vec::from_iter((0..129).map(|index| index * index));
    let expected = Vec::from_iter((0..128).map(|id| input[id ^ 63] + input[id + 1]));
    in_both_tiers(|| check(source, &input, [2, 1, 1], &expected));
}

#[test]
fn neighbouring_loads_on_both_sides_of_a_barrier_in_an_unrolled_loop() {
    let source = "layout(local_size_x = 64) in;
        void main() {
            uint id = gl_GlobalInvocationID.x;
            for (uint round = 0; round < 3; round++) {
                results[id] += words[id + round];
                barrier();
            }
        }";
    let input = Vec::from_iter((0..130).map(|index| index * index));
    let expected = Vec::from_iter(input.windows(3).map(|window| window.iter().sum()));
    in_both_tiers(|| check(source, &input, [2, 1, 1], &expected));
}

#[test]
fn the_last_word_is_read_after_a_barrier_and_a_read_past_the_end() {
    let source = "layout(local_size_x = 16, local_size_y = 2) in;
        shared uint passed[32];
        void main() {
            uint own = gl_LocalInvocationIndex, index = words.length() - 1 + gl_LocalInvocationID.y;
            passed[own] = words[index + 1];
            barrier();
            results[own] = passed[31 - own] + words[index];
        }";
    in_both_tiers(|| check(source, &[5, 6, 7, 8], [1; 3], &[[8; 16], [0; 16]].concat()));
}

#[test]
fn a_record_that_is_partly_outside_is_read_at_an_index_that_folds_to_zero() {
    let source = "layout(local_size_x = 4, local_size_y = 4) in;
        void main() {
            uint first = gl_LocalInvocationID.x >> 2;
            results[gl_LocalInvocationIndex] = words[first] + 10 * words[first + 1] + 100 * words[first + 2];
        }";
    in_both_tiers(|| check(source, &[5, 6], [1; 3], &[65; 16]));
}

#[test]
fn workgroup_memory_is_cleared_before_any_lane_stores_to_it() {
    let source = "layout(local_size_x = 32) in;
        shared uint pairs[64];
        void main() {
            uint own = gl_LocalInvocationIndex, id = gl_GlobalInvocationID.x, near = min(id, 10);
            pairs[2 * own] = near - (id - words[near]);
            pairs[2 * own + 1] = 1;
            barrier();
            results[id] = pairs[id];
        }";
    let input = Vec::from_iter(100..111);
    let pair = |id: u32| [2 * id.min(10) + 100 - id, 1];
    let expected = Vec::from_iter((0..16).flat_map(pair));
    let tiers = ["baseline", "avx2", "avx512"].map(|isa| [("SCORIA_DEBUG", "hot"), ("SCORIA_ISA", isa)]);
    in_children(&tiers.each_ref().map(|variables| &variables[..]), || check(source, &input, [1; 3], &expected));
}

#[test]
fn a_readonly_binding_sees_writes_through_another_binding_of_its_buffer() {
    in_both_tiers(|| {
        let gpu = Gpu::new();
        let numbers = gpu.buffer(&Vec::from_iter(0..16u32));
        let shader = Shader::compute(
            "layout(local_size_x = 16) in;
             layout(binding = 0) readonly buffer Before { uint before[]; };
             layout(binding = 1) buffer After { uint after[]; };
             void main() {
                 uint own = gl_LocalInvocationIndex;
                 for (int round = 0; round < 3; round++) after[own] = before[own] * 2 + 1;
             }",
        );
        gpu.compute(&shader, &[numbers.storage(), numbers.storage()], [1; 3]);
        assert_eq!(numbers.read::<u32>(), Vec::from_iter((0..16).map(|number| number * 8 + 7)));
        numbers.read()
    });
}

#[test]
fn a_guarded_load_does_not_follow_a_stale_descriptor() {
    in_both_tiers(|| {
        let gpu = Gpu::new();
        let results = gpu.zeroed::<u32>(16);
        // So large that freeing it gives its pages back to the system.
        let stale = gpu.uninitialised_buffer(256 << 20);
        let bindings = partially_bound(&gpu);
        gpu.write_binding(bindings.set, 0, &results.storage());
        gpu.write_binding(bindings.set, 1, &stale.storage());
        let shader = Shader::compute(
            "layout(local_size_x = 16) in;
             layout(binding = 0) buffer Results { uint results[]; };
             layout(binding = 1) readonly buffer Stale { uint word; };
             void main() {
                 uint result = 7;
                 if (results[gl_LocalInvocationIndex] != 0) result = word;
                 results[gl_LocalInvocationIndex] = result;
             }",
        );
        let pipeline = gpu.compute_pipeline(&shader, &bindings).unwrap();
        // SAFETY: no invocation reaches the load.
        unsafe { gpu.free_buffer(stale) };
        gpu.run(|commands| {
            commands.bind(&pipeline);
            commands.dispatch([1; 3]);
        });
        assert_eq!(results.read::<u32>(), [7; 16]);
        results.read()
    });
}

/// An empty set of two storage buffers, which need be valid only if they are used.
fn partially_bound(gpu: &Gpu) -> Bindings {
    let ty = vk::DescriptorType::STORAGE_BUFFER;
    let entry = vk::DescriptorSetLayoutBinding::default().descriptor_type(ty).descriptor_count(1);
    let entries = [0, 1].map(|binding| entry.binding(binding).stage_flags(vk::ShaderStageFlags::COMPUTE));
    let flags = [vk::DescriptorBindingFlags::PARTIALLY_BOUND; 2];
    let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
    let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 2 }];
    // SAFETY: the structures outlive the calls, and the pool has room for the set.
    unsafe {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries).push_next(&mut flags);
        let set_layouts = [gpu.keep(gpu.create_descriptor_set_layout(&info, None))];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let pool = gpu.keep(gpu.create_descriptor_pool(&info, None));
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&set_layouts);
        let set = gpu.allocate_descriptor_sets(&info).unwrap()[0];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
        Bindings { set_layout: set_layouts[0], set, layout: gpu.keep(gpu.create_pipeline_layout(&info, None)) }
    }
}

#[test]
fn a_binding_of_almost_4_gib_reaches_its_last_words() {
    const BYTES: u64 = (4 << 30) - 4;
    in_both_tiers(|| {
        let gpu = Gpu::new();
        assert_eq!(gpu.instance.properties().limits.max_storage_buffer_range, u32::MAX);
        let large = gpu.uninitialised_buffer(BYTES as usize);
        let last_words = gpu.zeroed::<u32>(16);
        let shader = Shader::compute(
            "layout(local_size_x = 16) in;
             layout(binding = 0) buffer Large { uint words[]; };
             void main() { words[words.length() - 16 + gl_LocalInvocationIndex] += gl_LocalInvocationIndex; }",
        );
        let pipeline = gpu.compute_pipeline(&shader, &gpu.bindings(&[large.storage()])).unwrap();
        let end = vk::BufferCopy { src_offset: BYTES - 64, dst_offset: 0, size: 64 };
        // SAFETY: the command buffer is being recorded, and the range lies in both buffers.
        gpu.run(|commands| unsafe {
            gpu.cmd_fill_buffer(commands.handle, large.handle, end.src_offset, end.size, 100);
            commands.barrier();
            commands.bind(&pipeline);
            commands.dispatch([1; 3]);
            commands.barrier();
            gpu.cmd_copy_buffer(commands.handle, large.handle, last_words.handle, &[end]);
        });
        assert_eq!(last_words.read::<u32>(), Vec::from_iter(100..116));
        last_words.read()
    });
}

/// Such a binding is past the device's limit, but programs make it by binding the whole of a large buffer.
#[test]
fn a_binding_of_4_gib_is_cut_to_the_limit_with_a_warning() {
    let outcome = in_child(&[("SCORIA_LOG", "warn")], || {
        let gpu = Gpu::unvalidated();
        let large = gpu.uninitialised_buffer(4 << 30);
        let length = gpu.zeroed::<u32>(1);
        let shader = Shader::compute(
            "layout(binding = 0) buffer Large { uint words[]; };
             layout(binding = 1) buffer Length { uint count; };
             void main() { count = words.length(); }",
        );
        gpu.compute(&shader, &[large.storage(), length.storage()], [1; 3]);
        assert_eq!(length.read::<u32>(), [u32::MAX / 4]);
        Vec::new()
    });
    assert!(outcome.log.contains("only the first 4 GiB"), "{}", outcome.log);
}
