//! A forked child, which has its parent's objects but none of its threads.

use super::{add, adder};
use scoria_cts::*;
use std::panic::{self, AssertUnwindSafe};

/// Gives `value` to `body` in a forked child, which must succeed, and gives it back to the parent.
fn forked<T>(value: T, body: impl FnOnce(T)) -> T {
    unsafe {
        let child = libc::fork();
        if child == 0 {
            // A child that hangs must not outlive the test.
            libc::alarm(120);
            libc::_exit(panic::catch_unwind(AssertUnwindSafe(|| body(value))).is_err().into());
        }
        let mut status = 0;
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
        assert_eq!(status, 0, "the child failed");
    }
    value
}

#[test]
fn a_child_destroys_what_it_inherits_and_makes_a_device_of_its_own() {
    in_child(&[("SCORIA_THREADS", "3")], || {
        let gpu = Gpu::unvalidated();
        let total = gpu.buffer(&[0u32]);
        let inherited = adder(&gpu, &total);
        gpu.run(|commands| add(commands, &inherited, 1));
        let gpu = forked(gpu, |gpu| {
            assert_eq!(unsafe { gpu.device_wait_idle() }, Ok(()));
            assert_eq!(gpu.try_run(|_| {}), Err(vk::Result::ERROR_DEVICE_LOST));
            drop(gpu);
            let gpu = Gpu::unvalidated();
            let total = gpu.buffer(&[0u32]);
            gpu.run(|commands| add(commands, &adder(&gpu, &total), 7));
            assert_eq!(total.read::<u32>(), [7]);
        });
        gpu.run(|commands| add(commands, &inherited, 2));
        assert_eq!(total.read::<u32>(), [3]);
        Vec::new()
    });
}

#[test]
fn a_child_does_not_wait_for_work_that_only_its_parent_can_finish() {
    in_child(&[], || unsafe {
        let gpu = Gpu::unvalidated();
        let gate = super::sync::timeline(&gpu, 0);
        let fence = gpu.fence();
        let waits = super::sync::at(gate, 1);
        gpu.queue_submit2(*gpu.queue(), &[vk::SubmitInfo2::default().wait_semaphore_infos(&waits)], fence).unwrap();
        let gpu = forked(gpu, |gpu| {
            assert_eq!(gpu.wait_for_fences(&[fence], true, u64::MAX), Err(vk::Result::ERROR_DEVICE_LOST));
            assert_eq!(gpu.device_wait_idle(), Err(vk::Result::ERROR_DEVICE_LOST));
        });
        gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(gate).value(1)).unwrap();
        assert_eq!(gpu.wait_for_fences(&[fence], true, u64::MAX), Ok(()));
        Vec::new()
    });
}
