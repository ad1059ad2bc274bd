//! Compiling takes nothing from the program's threads or from other work, and waits for neither.

use super::*;
use std::thread;

/// Enough to give every worker some.
const SPINNING_WORKGROUPS: u32 = 4096;

const SPIN: &str = "
    layout(local_size_x = 64) in;
    layout(binding = 0) coherent buffer Stop { uint stop; };
    layout(binding = 1) buffer Started { uint started; };
    void main() {
        if (gl_LocalInvocationIndex == 0) atomicAdd(started, 1);
        while (atomicOr(stop, 0) == 0) {}
    }";

/// If the other work waited for the endless dispatch, the time limit would end that, and lose the device.
#[test]
fn a_pipeline_is_created_and_run_on_another_queue_while_a_dispatch_holds_every_worker() {
    in_child(&[("SCORIA_TIMEOUT_MS", "120000")], || {
        let gpu = Gpu::with_queues(Instance::new(), 2, |_| {});
        let [stop, started] = [(); 2].map(|()| gpu.zeroed::<u32>(1));
        let spin_bindings = gpu.bindings(&[stop.storage(), started.storage()]);
        let spin = gpu.compute_pipeline(&Shader::compute(SPIN), &spin_bindings).unwrap();
        let endless = [gpu.record(|commands| bind_and_dispatch(commands, &spin, SPINNING_WORKGROUPS))];
        let fence = gpu.fence();
        // SAFETY: nothing else uses the second queue.
        unsafe {
            let batch = vk::SubmitInfo::default().command_buffers(&endless);
            gpu.queue_submit(gpu.get_device_queue(0, 1), &[batch], fence).unwrap();
        }
        // SAFETY: the fence is this device's.
        let has_ended = || unsafe { gpu.get_fence_status(fence) }.unwrap();
        let threads = thread::available_parallelism().unwrap().get() as u32;
        while started.read::<u32>()[0] < threads && !has_ended() {
            thread::yield_now();
        }

        let numbers = gpu.zeroed::<u32>(64 * 4096);
        let count = Shader::compute(
            "layout(local_size_x = 64) in;
             layout(binding = 0) buffer Numbers { uint numbers[]; };
             void main() { numbers[gl_GlobalInvocationID.x] = gl_GlobalInvocationID.x; }",
        );
        gpu.compute(&count, &[numbers.storage()], [4096, 1, 1]);
        assert!(numbers.read::<u32>().into_iter().eq(0..64 * 4096));
        assert!(!has_ended());

        stop.write(&[1u32]);
        // SAFETY: the fence is this device's.
        unsafe { gpu.wait_for_fences(&[fence], true, u64::MAX) }.unwrap();
        assert_eq!(started.read::<u32>(), [SPINNING_WORKGROUPS]);
        Vec::new()
    });
}

#[test]
fn a_thread_with_80_kib_of_stack_blits_and_creates_pipelines() {
    let shader = Shader::compute(
        "layout(binding = 0) uniform sampler2D picture;
         layout(binding = 1) buffer Result { float result; };
         void main() { result = texelFetch(picture, ivec2(0), 0).x; }",
    );
    in_child(&[], || {
        let gpu = Gpu::unvalidated();
        let source = gpu.image(vk::Format::R32_SFLOAT, 2, 1);
        let target = gpu.image(vk::Format::R16_SFLOAT, 1, 1);
        gpu.write_image(&source, &[1f32, 4.0]);
        let corners = |x| [vk::Offset3D::default(), vk::Offset3D { x, y: 1, z: 1 }];
        let region = vk::ImageBlit {
            src_subresource: source.level(0),
            src_offsets: corners(2),
            dst_subresource: target.level(0),
            dst_offsets: corners(1),
        };
        let result = gpu.zeroed::<f32>(1);
        let bindings = gpu.bindings(&[target.sampled(gpu.sampler(&Default::default())), result.storage()]);
        let cache = gpu.pipeline_cache(&[]);
        let work = || {
            // The second comes from the cache, which needs no other thread.
            let [_, pipeline] = [(); 2].map(|()| gpu.cached_compute_pipeline(&shader, &bindings, cache).unwrap());
            gpu.run(|commands| {
                let layout = vk::ImageLayout::GENERAL;
                let filter = vk::Filter::LINEAR;
                // SAFETY: the region lies in both images.
                unsafe {
                    gpu.cmd_blit_image(commands.handle, source.handle, layout, target.handle, layout, &[region], filter)
                };
                commands.barrier();
                bind_and_dispatch(commands, &pipeline, 1);
            });
        };
        thread::scope(|scope| _ = thread::Builder::new().stack_size(80 << 10).spawn_scoped(scope, work).unwrap());
        assert_eq!(result.read::<f32>(), [2.5]);
        Vec::new()
    });
}
