//! Fences, semaphores, events and queues.

use super::{add, adder, plain_device};
use scoria_cts::*;
use std::time::{Duration, Instant};

/// Long enough for a queue to do what it should not.
const A_MOMENT: u64 = 20_000_000;

pub fn timeline(gpu: &Gpu, value: u64) -> vk::Semaphore {
    let mut kind =
        vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE).initial_value(value);
    gpu.keep(unsafe { gpu.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind), None) })
}

pub fn at(semaphore: vk::Semaphore, value: u64) -> [vk::SemaphoreSubmitInfo<'static>; 1] {
    [vk::SemaphoreSubmitInfo::default()
        .semaphore(semaphore)
        .value(value)
        .stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)]
}

#[test]
fn a_wait_may_be_submitted_before_its_signal() {
    let gpu = Gpu::new();
    let total = gpu.buffer(&[0u32]);
    let adder = adder(&gpu, &total);
    let buffers =
        [vk::CommandBufferSubmitInfo::default().command_buffer(gpu.record(|commands| add(commands, &adder, 5)))];
    let semaphore = timeline(&gpu, 3);
    let fence = gpu.fence();
    let waits = at(semaphore, 10);
    let signals = at(semaphore, u64::MAX);
    let batch = vk::SubmitInfo2::default()
        .wait_semaphore_infos(&waits)
        .command_buffer_infos(&buffers)
        .signal_semaphore_infos(&signals);
    let signal =
        |value| unsafe { gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(semaphore).value(value)) };
    unsafe {
        gpu.queue_submit2(*gpu.queue(), &[batch], fence).unwrap();
        signal(9).unwrap();
        assert_eq!(gpu.wait_for_fences(&[fence], true, A_MOMENT), Err(vk::Result::TIMEOUT));
        assert_eq!((total.read::<u32>()[0], gpu.get_semaphore_counter_value(semaphore)), (0, Ok(9)));
        signal(10).unwrap();
        gpu.wait_for_fences(&[fence], true, u64::MAX).unwrap();
        assert_eq!((total.read::<u32>()[0], gpu.get_semaphore_counter_value(semaphore)), (5, Ok(u64::MAX)));
    }
}

#[test]
fn the_host_waits_for_any_or_for_all() {
    let gpu = Gpu::new();
    let semaphores = [timeline(&gpu, 1), timeline(&gpu, 7)];
    let all = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&[2, 7]);
    let fences = [gpu.fence(), gpu.fence()];
    unsafe {
        assert_eq!(gpu.wait_semaphores(&all, 0), Err(vk::Result::TIMEOUT));
        assert_eq!(gpu.wait_semaphores(&all.flags(vk::SemaphoreWaitFlags::ANY), 0), Ok(()));

        gpu.queue_submit(*gpu.queue(), &[], fences[1]).unwrap();
        assert_eq!(gpu.wait_for_fences(&fences, false, u64::MAX), Ok(()));
        let start = Instant::now();
        assert_eq!(gpu.wait_for_fences(&fences, true, A_MOMENT), Err(vk::Result::TIMEOUT));
        assert!(start.elapsed() >= Duration::from_nanos(A_MOMENT));
        assert_eq!(fences.map(|fence| gpu.get_fence_status(fence)), [Ok(false), Ok(true)]);
        gpu.reset_fences(&fences).unwrap();
        assert_eq!(gpu.get_fence_status(fences[1]), Ok(false));
    }
}

#[test]
fn events_pass_between_the_host_and_the_queue() {
    let gpu = Gpu::new();
    let [from_host, to_host] = [(); 2].map(|()| gpu.keep(unsafe { gpu.create_event(&Default::default(), None) }));
    let host = vk::PipelineStageFlags::HOST;
    let all = vk::PipelineStageFlags::ALL_COMMANDS;
    unsafe {
        gpu.set_event(from_host).unwrap();
        assert_eq!(gpu.get_event_status(to_host), Ok(false));
        gpu.run(|commands| {
            gpu.cmd_wait_events(commands.handle, &[from_host], host, all, &[], &[], &[]);
            commands.barrier();
            gpu.cmd_reset_event(commands.handle, from_host, all);
            gpu.cmd_set_event(commands.handle, to_host, all);
        });
        assert_eq!([from_host, to_host].map(|event| gpu.get_event_status(event)), [Ok(false), Ok(true)]);
    }
}

#[test]
fn one_binary_semaphore_at_a_time_orders_two_queues() {
    let instance = Instance::new();
    let device = plain_device(&instance, instance.physical, 2).unwrap();
    unsafe {
        let queues = [0, 1].map(|index| device.get_device_queue(0, index));
        let semaphores = [(); 2].map(|()| device.create_semaphore(&Default::default(), None).unwrap());
        let fences = [(); 2].map(|()| device.create_fence(&Default::default(), None).unwrap());
        for turn in 0..200 {
            let own = turn % 2;
            let other = 1 - turn % 2;
            let mut batch = vk::SubmitInfo::default().signal_semaphores(&semaphores[own..=own]);
            if turn > 0 {
                batch = batch
                    .wait_semaphores(&semaphores[other..=other])
                    .wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS]);
            }
            device
                .queue_submit(queues[own], &[batch], if turn < 198 { vk::Fence::null() } else { fences[own] })
                .unwrap();
        }
        device.wait_for_fences(&fences[1..], true, u64::MAX).unwrap();
        assert_eq!(device.wait_for_fences(&fences[..1], true, 1_000_000_000), Ok(()));
        device.device_wait_idle().unwrap();
        semaphores.into_iter().for_each(|semaphore| device.destroy_semaphore(semaphore, None));
        fences.into_iter().for_each(|fence| device.destroy_fence(fence, None));
        device.destroy_device(None);
    }
}

#[test]
fn calibrated_timestamps_bracket_those_of_the_queue() {
    let gpu = Gpu::new();
    let clock = ash::khr::calibrated_timestamps::Device::new(&gpu.instance, &gpu);
    let domains = [vk::CalibratedTimestampInfoKHR::default().time_domain(vk::TimeDomainKHR::DEVICE)];
    let now = || unsafe { clock.get_calibrated_timestamps(&domains) }.unwrap().0[0];
    let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(1);
    let before = now();
    let mut during = [0u64];
    unsafe {
        let pool = gpu.keep(gpu.create_query_pool(&info, None));
        gpu.reset_query_pool(pool, 0, 1);
        gpu.run(|commands| gpu.cmd_write_timestamp(commands.handle, vk::PipelineStageFlags::TRANSFER, pool, 0));
        gpu.get_query_pool_results(pool, 0, &mut during, vk::QueryResultFlags::TYPE_64).unwrap();
    }
    assert!([before, during[0], now()].is_sorted());
}

#[test]
fn a_binary_wait_takes_only_its_own_signal() {
    let instance = Instance::unvalidated();
    let device = plain_device(&instance, instance.physical, 3).unwrap();
    unsafe {
        let [signaller, held, eager] = [0, 1, 2].map(|index| device.get_device_queue(0, index));
        let [gate, contested] = [(); 2].map(|()| [device.create_semaphore(&Default::default(), None).unwrap()]);
        let fence = device.create_fence(&Default::default(), None).unwrap();
        let signal = |semaphores| vk::SubmitInfo::default().signal_semaphores(semaphores);
        let stages = [vk::PipelineStageFlags::ALL_COMMANDS];
        let wait = |semaphores| vk::SubmitInfo::default().wait_dst_stage_mask(&stages).wait_semaphores(semaphores);

        // The first signal belongs to the queue that is held up, which then signals again for the other.
        device.queue_submit(signaller, &[signal(&contested)], vk::Fence::null()).unwrap();
        device.queue_submit(held, &[wait(&gate), wait(&contested), signal(&contested)], vk::Fence::null()).unwrap();
        device.queue_submit(eager, &[wait(&contested)], fence).unwrap();
        assert_eq!(device.wait_for_fences(&[fence], true, 5 * A_MOMENT), Err(vk::Result::TIMEOUT));
        device.queue_submit(signaller, &[signal(&gate)], vk::Fence::null()).unwrap();
        assert_eq!(device.wait_for_fences(&[fence], true, u64::MAX), Ok(()));

        device.device_wait_idle().unwrap();
        [gate, contested].into_iter().for_each(|[semaphore]| device.destroy_semaphore(semaphore, None));
        device.destroy_fence(fence, None);
        device.destroy_device(None);
    }
}

/// How often this thread has gone to sleep.
#[cfg(unix)]
fn sleeps() -> i64 {
    let mut usage = unsafe { std::mem::zeroed() };
    assert_eq!(unsafe { libc::getrusage(libc::RUSAGE_THREAD, &mut usage) }, 0);
    usage.ru_nvcsw
}

#[cfg(unix)]
#[test]
fn polling_never_sleeps_while_a_queue_works() {
    let gpu = Gpu::unvalidated();
    let [started, release] = [(); 2].map(|()| gpu.keep(unsafe { gpu.create_event(&Default::default(), None) }));
    let fence = gpu.fence();
    let semaphores = [timeline(&gpu, 0)];
    let reached = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&[1]);
    let all = vk::PipelineStageFlags::ALL_COMMANDS;
    unsafe {
        let buffers = [gpu.record(|commands| {
            gpu.cmd_set_event(commands.handle, started, all);
            gpu.cmd_wait_events(commands.handle, &[release], vk::PipelineStageFlags::HOST, all, &[], &[], &[]);
        })];
        gpu.queue_submit(*gpu.queue(), &[vk::SubmitInfo::default().command_buffers(&buffers)], fence).unwrap();
        while gpu.get_event_status(started) == Ok(false) {}
        let polls: [&dyn Fn() -> bool; 4] = [
            &|| gpu.get_fence_status(fence) == Ok(false),
            &|| gpu.wait_for_fences(&[fence], true, 0) == Err(vk::Result::TIMEOUT),
            &|| gpu.get_event_status(release) == Ok(false),
            &|| gpu.wait_semaphores(&reached, 0) == Err(vk::Result::TIMEOUT),
        ];
        let before = sleeps();
        let all_unready = polls.iter().all(|is_unready| (0..300).all(|_| is_unready()));
        let slept = sleeps() - before;
        gpu.set_event(release).unwrap();
        // A page fault may also put the thread to sleep.
        assert!(all_unready && slept < 30, "1,200 polls slept {slept} times");
    }
}
