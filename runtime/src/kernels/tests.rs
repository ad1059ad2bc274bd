use super::*;
use bytemuck::Zeroable;
use parking_lot::Mutex;
use scoria_compiler::abi::Resources;
use scoria_compiler::ir::{Argument, Builder, Memory, field};
use scoria_compiler::stage::{LaneCounts, TypedSource};
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const GENERAL_LANES: u32 = 4;
const HOT_LANES: u32 = 8;

#[repr(C)]
struct Job {
    results: *mut u32,
}

/// Stores the number of lanes, which tells the tiers apart, and the first setting.
fn report(b: &Builder) {
    let results = b.trusted(field!(b, b.argument(Argument::Job), Job.results), Memory::Shared);
    b.store(results, b.int(b.lanes()));
    b.store(b.offset(results, 4), b.setting(0));
}

fn program(tiering: Tiering, build: fn(&Builder, &())) -> (KernelService, Program<Job>) {
    let service = KernelService::new(ServiceOptions { tiering, ..ServiceOptions::default() }).unwrap();
    let lanes = LaneCounts { general: GENERAL_LANES, narrow: HOT_LANES, wide: HOT_LANES, widest: HOT_LANES };
    let source = TypedSource::new("test", None, lanes, (), build);
    let program = service.begin(None, Sources::Compiler { nesting: 0 }).program(source).unwrap();
    (service, program)
}

fn select(program: &Program<Job>, setting: u32) -> Kernel<Job> {
    // SAFETY: no set is bound.
    unsafe { program.select(&Resources::zeroed(), &[setting]) }
}

/// Gives the lanes that the kernel ran with.
fn run(kernel: &Kernel<Job>, setting: u32) -> u32 {
    let mut results = [0; 2];
    // SAFETY: the kernel stores two words.
    unsafe {
        kernel.run(&Resources::zeroed(), &[setting], &Job { results: results.as_mut_ptr() }, &mut Scratch::default())
    };
    assert_eq!(results[1], setting);
    results[0]
}

fn repeat_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(120), "{what} never happened");
    }
}

#[test]
fn a_kernel_runs_on_while_its_hot_code_is_made_and_then_takes_it_up() {
    static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
    static MAY_FINISH: Barrier = Barrier::new(2);
    let (_service, program) = program(Tiering::Adaptive, |b, ()| {
        if b.lanes() == HOT_LANES && !HAS_BEGUN.swap(true, Ordering::Relaxed) {
            MAY_FINISH.wait();
        }
        report(b);
    });
    let kernel = select(&program, 7);
    repeat_until("compiling", || run(&kernel, 7) == GENERAL_LANES && HAS_BEGUN.load(Ordering::Relaxed));
    assert_eq!(run(&kernel, 7), GENERAL_LANES);
    assert_eq!(run(&select(&program, 8), 8), GENERAL_LANES);
    MAY_FINISH.wait();
    repeat_until("the switch", || run(&kernel, 7) == HOT_LANES);
}

struct ErrorLog(Mutex<Vec<String>>);

impl log::Log for ErrorLog {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        self.0.lock().push(record.args().to_string());
    }

    fn flush(&self) {}
}

#[test]
fn a_panic_while_making_hot_code_is_logged_and_keeps_the_general_code() {
    static ERRORS: ErrorLog = ErrorLog(Mutex::new(Vec::new()));
    log::set_logger(&ERRORS).unwrap();
    log::set_max_level(log::LevelFilter::Error);
    let count_errors = || ERRORS.0.lock().iter().filter(|error| error.contains("a test kernel stays slow")).count();
    let faulty = |b: &Builder, (): &()| {
        assert_eq!(b.lanes(), GENERAL_LANES, "a fault in the compiler");
        report(b);
    };

    let (_service, at_once) = program(Tiering::AtOnce, faulty);
    assert_eq!([1, 1, 2].map(|setting| run(&select(&at_once, setting), setting)), [GENERAL_LANES; 3]);
    assert_eq!(count_errors(), 2, "each state is tried once");

    // The second failure shows that the compiler's thread has outlived the first.
    let (_service, adaptive) = program(Tiering::Adaptive, faulty);
    for setting in [3, 4] {
        let kernel = select(&adaptive, setting);
        repeat_until("the failure", || run(&kernel, setting) == GENERAL_LANES && count_errors() >= setting as usize);
        assert_eq!(run(&kernel, setting), GENERAL_LANES);
    }
}

#[test]
fn a_program_that_never_repeats_a_state_still_gets_hot_code() {
    let (_service, program) = program(Tiering::Adaptive, |b, ()| report(b));
    let mut settings = 0..;
    repeat_until("the switch", || {
        settings.next().is_some_and(|setting| run(&select(&program, setting), setting) == HOT_LANES)
    });
}

#[test]
fn cold_variants_are_dropped_and_those_in_use_are_kept() {
    let (_service, program) = program(Tiering::AtOnce, |b, ()| report(b));
    assert_eq!([0, 1].map(|setting| run(&select(&program, setting), setting)), [HOT_LANES; 2]);
    for setting in 2..2000 {
        select(&program, setting);
        assert!(select(&program, 0).is_hot());
    }
    assert!(!select(&program, 1).is_hot());
}

#[test]
fn hot_code_can_be_switched_off() {
    let (_service, program) = program(Tiering::Never, |b, ()| report(b));
    let kernel = select(&program, 0);
    assert!((0..100_000).all(|_| run(&kernel, 0) == GENERAL_LANES));
}
