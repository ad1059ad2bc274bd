//! The driver leaves the process as it finds it, and copes with what the process forbids.

use super::scene::render_afresh;
use scoria_cts::*;

const ADD: &str = "
    layout(binding = 0) buffer Numbers { float a, b, sum; };
    void main() { sum = a + b; }";

unsafe extern "C" {
    safe fn fegetround() -> i32;
    fn fesetround(mode: i32) -> i32;
}

/// `FE_UPWARD`.
const ROUND_UP: i32 = if cfg!(target_arch = "aarch64") { 0x40_0000 } else { 0x800 };

#[test]
fn the_callers_rounding_mode_is_kept_and_changes_no_result() {
    let nearest = render_afresh();
    let round_up = || {
        // SAFETY: the mode is this thread's own, and the harness computes nothing that rounding could break.
        assert_eq!(unsafe { fesetround(ROUND_UP) }, 0);
        let gpu = Gpu::new();
        let numbers = gpu.buffer(&[1.0f32, 1e-10, 0.0]);
        gpu.compute(&Shader::compute(ADD), &[numbers.storage()], [1, 1, 1]);
        assert_eq!(numbers.read::<f32>()[2], 1.0);
        let upward = render_afresh();
        assert_eq!(fegetround(), ROUND_UP);
        upward
    };
    assert!(std::thread::spawn(round_up).join().unwrap() == nearest);
}

#[test]
fn no_signal_handler_is_installed() {
    in_child(&[], || {
        let before = ["SigCgt", "SigIgn"].map(process_status_text);
        let gpu = Gpu::unvalidated();
        super::scene::render(&gpu, vk::PipelineCache::null());
        assert_eq!(["SigCgt", "SigIgn"].map(process_status_text), before);
        Vec::new()
    });
}

/// Makes every thread's requests for executable memory fail from now on, as a hardened service's do.
fn deny_executable_memory() {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, seccomp_data};
    let step = |code: u32, k, jt, jf| libc::sock_filter { code: code as u16, k, jt, jf };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
    let mut steps = [
        load(std::mem::offset_of!(seccomp_data, nr)),
        step(BPF_JMP | BPF_JEQ, libc::SYS_mmap as u32, 1, 0),
        step(BPF_JMP | BPF_JEQ, libc::SYS_mprotect as u32, 0, 3),
        // Both calls take the protection as their third argument.
        load(std::mem::offset_of!(seccomp_data, args) + 2 * size_of::<u64>()),
        step(BPF_JMP | BPF_JSET, libc::PROT_EXEC as u32, 0, 1),
        step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EACCES as u32, 0, 0),
        step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0),
    ];
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: the filter outlives the call, which copies it.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
        let mode = libc::SECCOMP_SET_MODE_FILTER;
        let all_threads = libc::SECCOMP_FILTER_FLAG_TSYNC;
        assert_eq!(libc::syscall(libc::SYS_seccomp, mode, all_threads, &filter), 0);
    }
}

#[test]
fn denied_executable_memory_is_an_error_and_leaks_nothing() {
    let outcome = in_child(&[("SCORIA_THREADS", "1"), ("MALLOC_ARENA_MAX", "1")], || {
        let gpu = Gpu::unvalidated();
        let shader = Shader::compute(ADD);
        let bindings = gpu.bindings(&[gpu.zeroed::<f32>(3).storage()]);
        deny_executable_memory();
        let kilobytes_after = |attempts| {
            for _ in 0..attempts {
                assert_eq!(gpu.compute_pipeline(&shader, &bindings).err(), Some(vk::Result::ERROR_OUT_OF_HOST_MEMORY));
            }
            process_status("VmData")
        };
        let before = kilobytes_after(20);
        let after = kilobytes_after(200);
        assert!(after < before + 400, "memory grew from {before} kB to {after} kB");
        Vec::new()
    });
    assert!(outcome.log.contains("executable"), "{}", outcome.log);
}
