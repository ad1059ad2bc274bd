//! Models of the lock-free parts. Loom runs each in every order, and fails if two accesses to a cell could race.

// The models do not depend on the machine, so they are left out where tests are emulated.
#![cfg(all(unix, target_arch = "x86_64"))]

#[path = "../src/lock_free/promotion.rs"]
mod promotion;
#[path = "../src/lock_free/stop.rs"]
mod stop;

use loom::cell::Cell;
use loom::sync::{Arc, atomic};
use loom::thread;
use promotion::Promotion;
use stop::Stop;

/// Runs both jobs at once, and gives what they shared.
fn race<T: Default + 'static>(first: fn(&T), second: fn(&T)) -> Arc<T> {
    let shared = Arc::new(T::default());
    let other = shared.clone();
    let thread = thread::spawn(move || first(&other));
    second(&shared);
    thread.join().unwrap();
    shared
}

#[test]
fn memory_is_freed_only_after_the_queues_have_left_it() {
    loom::model(|| {
        let shared = race::<(Stop, Cell<bool>)>(
            |(stop, is_freed)| stop.hold_back(|| assert!(stop.is_requested() || !is_freed.get())),
            |(stop, is_freed)| {
                assert!(stop.request());
                if stop.is_complete() {
                    is_freed.set(true);
                }
            },
        );
        let (stop, _) = &*shared;
        assert!(stop.is_complete() && !stop.has_workers() && !stop.request());
    });
}

#[test]
fn exactly_one_thread_is_picked_once_the_time_is_up() {
    fn run((promotion, picks): &(Promotion, Cell<u32>)) {
        for _ in 0..2 {
            if promotion.is_open() && promotion.charge(1, 3) {
                picks.set(picks.get() + 1);
            }
        }
    }
    loom::model(|| {
        assert_eq!(race(run, run).1.get(), 1);
        assert!(!Promotion::never().charge(1, 0));
    });
}

#[test]
fn each_generation_of_code_sees_the_one_before() {
    fn run((promotion, generations): &(Promotion, Cell<u32>)) {
        if promotion.charge(1, 1) {
            generations.set(generations.get() + 1);
            promotion.reopen();
        }
    }
    loom::model(|| assert!(matches!(race(run, run).1.get(), 1 | 2)));
}
