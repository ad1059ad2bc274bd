//! The driver as a guest: it stops when told, fails cleanly, and leaves nothing behind.

use super::{add, adder, plain_device};
use scoria_cts::*;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

/// The first hot code of a process builds the encoder's tables. Left to the clock, that could come at any time, and
/// would look like a leak.
const EACH_TIER: &[&[(&str, &str)]] = &[&[("SCORIA_DEBUG", "general")], &[("SCORIA_DEBUG", "hot")]];

fn add_on_a_new_device(amount: u32) {
    let gpu = Gpu::unvalidated();
    let total = gpu.buffer(&[1u32]);
    let adder = adder(&gpu, &total);
    gpu.run(|commands| add(commands, &adder, amount));
    assert_eq!(total.read::<u32>(), [amount + 1]);
}

/// Threads and open files.
fn handles() -> (u64, usize) {
    (process_status("Threads"), fs::read_dir("/proc/self/fd").unwrap().count())
}

/// Lets this process map only so many more bytes.
fn limit_address_space(room: Option<u64>) {
    let bytes = room.map_or(libc::RLIM_INFINITY, |room| (process_status("VmSize") << 10) + room);
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: libc::RLIM_INFINITY };
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
}

#[test]
fn an_endless_shader_loses_the_device_at_the_time_limit() {
    let outcome = in_child(&[("SCORIA_TIMEOUT_MS", "300")], || {
        let gpu = Gpu::unvalidated();
        let shader = Shader::compute(
            "layout(local_size_x = 64) in;
             layout(binding = 0) buffer State { uint stop; uint turns; };
             void main() { while (stop == 0) atomicAdd(turns, 1); }",
        );
        let pipeline = gpu.compute_pipeline(&shader, &gpu.bindings(&[gpu.zeroed::<u32>(2).storage()])).unwrap();
        let start = Instant::now();
        let outcome = gpu.try_run(|commands| {
            commands.bind(&pipeline);
            commands.dispatch([65535, 65535, 1]);
        });
        assert_eq!(outcome, Err(vk::Result::ERROR_DEVICE_LOST));
        assert!(start.elapsed() >= Duration::from_millis(300));
        assert_eq!(gpu.try_run(|_| {}), Err(vk::Result::ERROR_DEVICE_LOST));
        drop(gpu);
        add_on_a_new_device(1);
        Vec::new()
    });
    assert!(outcome.log.contains("300 ms"), "{}", outcome.log);
}

#[test]
fn a_thousand_lives_of_the_driver_leave_nothing_behind() {
    in_children(EACH_TIER, || {
        (0..50).for_each(add_on_a_new_device);
        let before = handles();
        let resident = process_status("VmRSS");
        (0..950).for_each(add_on_a_new_device);
        assert_eq!(handles(), before);
        let growth = process_status("VmRSS").saturating_sub(resident);
        assert!(growth < 1024, "grew by {growth} KiB");
        Vec::new()
    });
}

#[test]
fn a_long_run_of_changing_pipelines_stays_flat() {
    in_children(EACH_TIER, || {
        let gpu = Gpu::unvalidated();
        let result = gpu.buffer(&[0u32]);
        let bindings = gpu.bindings(&[result.storage()]);
        let shader = Shader::compute(
            "layout(constant_id = 0) const uint VALUE = 0;
             layout(binding = 0) buffer Result { uint result; };
             void main() { result = VALUE; }",
        );
        let use_pipeline = |value: u32| {
            let pipeline = gpu.compute_pipeline(&shader.clone().constant(0, value), &bindings).unwrap();
            gpu.run(|commands| {
                commands.bind(&pipeline);
                commands.dispatch([1, 1, 1]);
            });
            assert_eq!(result.read::<u32>(), [value]);
            unsafe { gpu.destroy(pipeline.handle) };
        };
        (0..50).for_each(use_pipeline);
        let resident = process_status("VmRSS");
        (50..650).for_each(use_pipeline);
        let growth = process_status("VmRSS").saturating_sub(resident);
        assert!(growth < 1024, "grew by {growth} KiB");
        Vec::new()
    });
}

#[test]
fn many_threads_use_many_devices_and_share_one() {
    let shared = Gpu::new();
    let total = shared.buffer(&[0u32]);
    thread::scope(|scope| {
        for amount in 1..=8 {
            let shared = &shared;
            scope.spawn(move || {
                add_on_a_new_device(amount);
                let adder = adder(shared, &total);
                (0..25).for_each(|_| shared.run(|commands| add(commands, &adder, amount)));
            });
        }
    });
    assert_eq!(total.read::<u32>(), [25 * 36]);
}

#[test]
fn an_idle_device_uses_no_cpu() {
    in_child(&[], || {
        let gpu = Gpu::new();
        gpu.run(|_| {});
        let before = cpu_ticks();
        thread::sleep(Duration::from_millis(300));
        assert!(cpu_ticks() - before <= 2);
        Vec::new()
    });
}

#[test]
fn running_out_of_address_space_gives_errors_and_leaks_no_thread() {
    in_child(&[("SCORIA_THREADS", "64"), ("MALLOC_ARENA_MAX", "1")], || {
        let gpu = Gpu::unvalidated();
        let before = handles();
        limit_address_space(Some(100 << 20));
        let memory =
            unsafe { gpu.allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(200 << 20), None) };
        let device = plain_device(&gpu.instance, gpu.instance.physical, 1);
        limit_address_space(None);
        assert_eq!(memory, Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
        assert_eq!(device.err(), Some(vk::Result::ERROR_INITIALIZATION_FAILED));
        assert_eq!(handles(), before);
        gpu.run(|_| {});
        Vec::new()
    });
}

#[test]
fn the_threads_of_a_device_take_none_of_the_programs_signals() {
    in_child(&[("SCORIA_THREADS", "3")], || {
        let blocks_termination = |task: &Path| {
            let status = fs::read_to_string(task.join("status")).unwrap();
            let mask = status.lines().find_map(|line| line.strip_prefix("SigBlk:")).unwrap();
            u64::from_str_radix(mask.trim(), 16).unwrap() >> (libc::SIGTERM - 1) & 1 != 0
        };
        let tasks = || fs::read_dir("/proc/self/task").unwrap().map(|task| task.unwrap().path()).collect::<Vec<_>>();
        let before = tasks();
        let gpu = Gpu::unvalidated();
        gpu.run(|_| {});
        let (old, new): (Vec<_>, Vec<_>) = tasks().into_iter().partition(|task| before.contains(task));
        assert!(new.len() == 3 && new.iter().all(|task| blocks_termination(task)));
        assert!(!old.iter().any(|task| blocks_termination(task)));
        Vec::new()
    });
}
