//! Fences, events and semaphores. Each is a counter, and all those of a device are awaited through one [`Monitor`].

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Going to sleep and waking takes longer than a small submission runs.
const SPIN_TIME: Duration = Duration::from_micros(50);
/// A program is spinning once it has asked about one object this many times in a row, each within [`POLL_GAP`].
const SPINNING_POLLS: u32 = 16;
const POLL_GAP: Duration = Duration::from_micros(200);
/// How long a poll of a spinning program may sleep. It wakes as soon as its condition holds.
const POLL_NAP: Duration = Duration::from_millis(1);

/// A fence or an event.
#[derive(Clone, Debug, Default)]
pub struct Flag(Arc<AtomicBool>);

impl Flag {
    pub fn new(set: bool) -> Flag {
        Flag(Arc::new(set.into()))
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }

    pub fn set(&self, monitor: &Monitor) {
        self.0.store(true, Ordering::Release);
        monitor.notify();
    }

    pub fn reset(&self) {
        self.0.store(false, Ordering::Release);
    }
}

/// The counter of a timeline semaphore is its value, and that of a binary one is the signals not yet awaited.
#[derive(Clone, Debug)]
pub struct Semaphore {
    counter: Arc<AtomicU64>,
    timeline: bool,
}

impl Semaphore {
    pub fn binary() -> Semaphore {
        Semaphore { counter: Arc::default(), timeline: false }
    }

    pub fn timeline(value: u64) -> Semaphore {
        Semaphore { counter: Arc::new(value.into()), timeline: true }
    }

    pub fn value(&self) -> u64 {
        self.counter.load(Ordering::Acquire)
    }

    /// A binary semaphore ignores `value`.
    pub fn signal(&self, monitor: &Monitor, value: u64) {
        match self.timeline {
            true => self.counter.fetch_max(value, Ordering::AcqRel),
            false => self.counter.fetch_add(1, Ordering::AcqRel),
        };
        monitor.notify();
    }

    /// Whether a wait for `value` is over. If so, it has taken a binary semaphore's signal.
    pub fn try_wait(&self, value: u64) -> bool {
        match self.timeline {
            true => self.value() >= value,
            false => self.counter.fetch_update(Ordering::AcqRel, Ordering::Acquire, |left| left.checked_sub(1)).is_ok(),
        }
    }
}

/// Why a wait ended before its condition held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitError {
    Timeout,
    DeviceLost,
}

/// Lets threads sleep until a condition holds. Whoever changes what a condition reads calls [`Monitor::notify`].
#[derive(Default)]
pub struct Monitor {
    sleepers: Mutex<usize>,
    changed: Condvar,
    stopping: AtomicBool,
    /// The queues that are touching the program's memory.
    working: AtomicUsize,
    polls: Mutex<Option<Polls>>,
}

/// The latest run of polls that failed.
struct Polls {
    object: u64,
    count: u32,
    ended: Instant,
}

impl Monitor {
    pub fn notify(&self) {
        if *self.sleepers.lock().unwrap_or_else(PoisonError::into_inner) > 0 {
            self.changed.notify_all();
        }
    }

    /// Waits until `ready` gives true, for at most `timeout`. `Duration::MAX` is for ever.
    pub fn wait(&self, timeout: Duration, mut ready: impl FnMut() -> bool) -> Result<(), WaitError> {
        let mut outcome = || if self.is_lost() { Some(Err(WaitError::DeviceLost)) } else { ready().then_some(Ok(())) };
        if let Some(outcome) = outcome() {
            return outcome;
        }
        let start = Instant::now();
        while start.elapsed() < timeout.min(SPIN_TIME) {
            std::thread::yield_now();
            if let Some(outcome) = outcome() {
                return outcome;
            }
        }
        let mut sleepers = self.sleepers.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            if let Some(outcome) = outcome() {
                return outcome;
            }
            let left = timeout.checked_sub(start.elapsed()).ok_or(WaitError::Timeout)?;
            *sleepers += 1;
            sleepers = self.changed.wait_timeout(sleepers, left).unwrap_or_else(PoisonError::into_inner).0;
            *sleepers -= 1;
        }
    }

    /// A wait without a time-out, where `object` tells what is being asked about. A program that spins on this would
    /// keep a core from the very work that it waits for, so then it is put to sleep for a moment.
    pub fn poll(&self, object: u64, ready: impl FnMut() -> bool) -> Result<(), WaitError> {
        let polls = || self.polls.lock().unwrap_or_else(PoisonError::into_inner);
        let run = polls().take_if(|run| run.object == object && run.ended.elapsed() < POLL_GAP);
        let count = run.map_or(0, |run| run.count);
        let is_in_the_way = count >= SPINNING_POLLS && self.working.load(Ordering::Relaxed) > 0;
        self.wait(if is_in_the_way { POLL_NAP } else { Duration::ZERO }, ready).inspect_err(|_| {
            *polls() = Some(Polls { object, count: count.saturating_add(1), ended: Instant::now() });
        })
    }

    /// The program may free its memory once it hears this, so a device is lost only when its queues have stopped.
    pub fn is_lost(&self) -> bool {
        self.is_stopping() && self.working.load(Ordering::SeqCst) == 0
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::SeqCst)
    }

    /// Starts the loss of the device. Gives true the first time.
    pub(crate) fn stop(&self) -> bool {
        let first = !self.stopping.swap(true, Ordering::SeqCst);
        self.notify();
        first
    }

    /// Holds back the loss of the device while `work` runs. It must not panic, and must look at `is_stopping` first.
    pub(crate) fn work(&self, work: impl FnOnce()) {
        self.working.fetch_add(1, Ordering::SeqCst);
        work();
        self.working.fetch_sub(1, Ordering::SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spinning_on_one_object_sleeps_while_a_queue_works() {
        let monitor = Monitor::default();
        let start = Instant::now();
        monitor.work(|| {
            (0..SPINNING_POLLS + 200).for_each(|_| assert_eq!(monitor.poll(1, || false), Err(WaitError::Timeout)))
        });
        assert!(start.elapsed() > 20 * POLL_NAP);
        assert_eq!(monitor.poll(1, || true), Ok(()));
    }
}
