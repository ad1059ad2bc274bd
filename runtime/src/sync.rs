//! Fences, events and semaphores. Each is a counter, and all those of a device are awaited through one [`Monitor`].

use crate::lock_free::Stop;
use crate::payload::SyncPayload;
use scoria_os::Process;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A wait spins for this long before it sleeps, since sleeping and waking take longer than a small submission runs.
const SPIN_TIME: Duration = Duration::from_micros(50);
/// The shortest and the longest time between two looks at what another device may signal.
const POLL_INTERVALS: [Duration; 2] = [Duration::from_micros(200), Duration::from_millis(4)];

/// A fence or an event.
#[derive(Clone, Debug, Default)]
pub struct Flag {
    pub payload: SyncPayload,
}

impl Flag {
    pub fn new(payload: SyncPayload, set: bool) -> Flag {
        payload.value.store(set.into(), Ordering::Release);
        Flag { payload }
    }

    pub fn is_set(&self) -> bool {
        self.payload.value.load(Ordering::Acquire) != 0
    }

    pub fn set(&self, monitor: &Monitor) {
        self.payload.value.store(1, Ordering::Release);
        monitor.notify();
    }

    pub fn reset(&self) {
        self.payload.value.store(0, Ordering::Release);
    }
}

/// The counter of a timeline semaphore is its value, and that of a binary one is the number of its signals so far.
#[derive(Clone, Debug)]
pub struct Semaphore {
    pub payload: SyncPayload,
    pub is_timeline: bool,
}

impl Semaphore {
    /// Binary, unless it has a value to start from.
    pub fn new(payload: SyncPayload, timeline_value: Option<u64>) -> Semaphore {
        payload.value.store(timeline_value.unwrap_or(0), Ordering::Release);
        Semaphore { payload, is_timeline: timeline_value.is_some() }
    }

    pub fn value(&self) -> u64 {
        self.payload.value.load(Ordering::Acquire)
    }

    /// A binary semaphore ignores `value`.
    pub fn signal(&self, monitor: &Monitor, value: u64) {
        match self.is_timeline {
            true => self.payload.value.fetch_max(value, Ordering::AcqRel),
            false => self.payload.value.fetch_add(1, Ordering::AcqRel),
        };
        monitor.notify();
    }

    /// The value that ends a wait which is being submitted. A binary semaphore ignores `value`: its nth wait belongs to
    /// its nth signal, whichever queue comes to its wait first.
    pub(crate) fn submit_wait(&self, value: u64) -> u64 {
        if self.is_timeline { value } else { self.payload.waits.fetch_add(1, Ordering::Relaxed) + 1 }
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
    stop: Stop,
    /// The monotonic time, in nanoseconds, before which waits go to sleep without yielding first.
    crowded_until: AtomicU64,
    process: Process,
}

impl Monitor {
    pub fn notify(&self) {
        if !self.is_inherited() && *self.sleepers.lock().unwrap_or_else(PoisonError::into_inner) > 0 {
            self.changed.notify_all();
        }
    }

    /// Waits until `ready` gives true, for at most `timeout`. `Duration::MAX` is for ever, and zero is a poll,
    /// which neither sleeps nor yields.
    pub fn wait(&self, timeout: Duration, mut ready: impl FnMut() -> bool) -> Result<(), WaitError> {
        if self.is_inherited() {
            return if ready() { Ok(()) } else { Err(WaitError::DeviceLost) };
        }
        let mut outcome = || if self.is_lost() { Some(Err(WaitError::DeviceLost)) } else { ready().then_some(Ok(())) };
        if let Some(outcome) = outcome() {
            return outcome;
        }
        if timeout.is_zero() {
            return Err(WaitError::Timeout);
        }
        let start = Instant::now();
        while start.elapsed() < timeout.min(SPIN_TIME) && self.try_yield() {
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

    /// Yields, unless a recent yield has shown that other threads want this core. Each yield would then give a whole time
    /// slice away, whereas a thread that sleeps runs as soon as it is woken.
    fn try_yield(&self) -> bool {
        /// A yield that takes this many nanoseconds has let another thread have its time slice.
        const SLOW_YIELD: u64 = 1_000_000;
        /// Long enough that the slices which are lost in trying again are a small part of the time.
        const PAUSE: u64 = 200_000_000;
        let before = scoria_os::monotonic_nanoseconds();
        if before < self.crowded_until.load(Ordering::Relaxed) {
            return false;
        }
        std::thread::yield_now();
        let after = scoria_os::monotonic_nanoseconds();
        if after - before > SLOW_YIELD {
            self.crowded_until.store(after + PAUSE, Ordering::Relaxed);
        }
        true
    }

    /// As [`Monitor::wait`], for a condition on shared payloads. Other devices cannot notify this one, so it looks
    /// again and again, less often the longer it has waited.
    pub fn poll(&self, timeout: Duration, mut ready: impl FnMut() -> bool) -> Result<(), WaitError> {
        let start = Instant::now();
        loop {
            let waited = start.elapsed();
            let interval = (waited / 8).clamp(POLL_INTERVALS[0], POLL_INTERVALS[1]);
            match self.wait(interval.min(timeout.saturating_sub(waited)), &mut ready) {
                Err(WaitError::Timeout) if waited < timeout => {}
                outcome => return outcome,
            }
        }
    }

    /// Whether the device was made before a fork, by the parent of this process. Its threads are not here, so it can
    /// only be asked about work that had ended, and destroyed.
    pub fn is_inherited(&self) -> bool {
        !self.process.is_current()
    }

    /// Whether any queue is running commands, as opposed to waiting for a semaphore or for a submission.
    pub fn is_working(&self) -> bool {
        self.stop.has_workers()
    }

    /// The program may free its memory once it hears this, so a device is lost only when its queues have stopped.
    pub fn is_lost(&self) -> bool {
        self.is_inherited() || self.stop.is_complete()
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.stop.is_requested()
    }

    /// Starts the loss of the device. Gives true the first time.
    pub(crate) fn stop(&self) -> bool {
        let first = self.stop.request();
        self.notify();
        first
    }

    /// Holds back the loss of the device while `work` runs. It must not panic, and must look at `is_stopping` first.
    pub(crate) fn work(&self, work: impl FnOnce()) {
        self.stop.hold_back(work);
    }
}
