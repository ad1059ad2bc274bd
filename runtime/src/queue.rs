//! A queue: one thread that runs submissions in order.

use crate::command::{Executor, Recording};
use crate::device::Device;
use crate::sync::{Flag, Semaphore, WaitError};
use crate::trace;
use crate::workers::STACK_BYTES;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// One batch of work. Its parts happen in the order of the fields.
#[derive(Default)]
pub struct Submission {
    /// Each with the value of a timeline.
    pub waits: Vec<(Semaphore, u64)>,
    pub recordings: Vec<Arc<Recording>>,
    /// Work for the host, such as showing an image. A lost device drops it without a call.
    pub callback: Option<Box<dyn FnOnce() + Send>>,
    pub signals: Vec<(Semaphore, u64)>,
    pub fence: Option<Flag>,
}

pub struct Queue {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

struct Shared {
    device: Arc<Device>,
    pending: Mutex<VecDeque<Submission>>,
    /// Submissions whose commands have not all run.
    unexecuted: AtomicUsize,
    /// Those, and the one that is still signalling its semaphores and its fence.
    unfinished: AtomicUsize,
    /// When the running commands started, if there is a time limit.
    started: Mutex<Option<Instant>>,
    time_limit: Option<Duration>,
    closing: AtomicBool,
}

impl Queue {
    /// The device is lost if the commands of one submission run for longer than `time_limit`.
    pub fn new(device: Arc<Device>, time_limit: Option<Duration>) -> io::Result<Queue> {
        let shared = Shared {
            device,
            pending: Mutex::default(),
            unexecuted: AtomicUsize::new(0),
            unfinished: AtomicUsize::new(0),
            started: Mutex::default(),
            time_limit,
            closing: AtomicBool::new(false),
        };
        let mut queue = Queue { shared: Arc::new(shared), threads: Vec::new() };
        queue.spawn(thread::Builder::new().name("scoria-queue".into()).stack_size(STACK_BYTES), Shared::serve)?;
        if let Some(limit) = time_limit {
            queue
                .spawn(thread::Builder::new().name("scoria-watchdog".into()), move |shared| _ = shared.watch(limit))?;
        }
        Ok(queue)
    }

    fn spawn(&mut self, builder: thread::Builder, body: impl FnOnce(&Shared) + Send + 'static) -> io::Result<()> {
        let shared = self.shared.clone();
        self.threads.push(builder.spawn(move || body(&shared))?);
        Ok(())
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.shared.device
    }

    /// Returns at once. It fails only if the device is lost.
    ///
    /// # Safety
    /// The descriptor sets that were bound while the commands were recorded stay alive until the submission has run,
    /// and the commands hold no other addresses of sets.
    pub unsafe fn submit(&self, mut submission: Submission) -> Result<(), WaitError> {
        let monitor = &self.shared.device.monitor;
        if monitor.is_lost() {
            return Err(WaitError::DeviceLost);
        }
        for (semaphore, value) in &mut submission.waits {
            *value = semaphore.submit_wait(*value);
        }
        self.shared.unexecuted.fetch_add(1, Ordering::AcqRel);
        self.shared.unfinished.fetch_add(1, Ordering::AcqRel);
        self.shared.pending.lock().push_back(submission);
        monitor.notify();
        Ok(())
    }

    /// Whether the commands of every submission so far have run.
    pub fn is_idle(&self) -> bool {
        self.shared.unexecuted.load(Ordering::Acquire) == 0
    }

    pub fn wait_idle(&self) -> Result<(), WaitError> {
        let Shared { device, unexecuted, unfinished, .. } = &*self.shared;
        // A program may fork as soon as it sees a fence, before the queue has counted that submission as finished.
        let outstanding = if device.monitor.is_inherited() { unexecuted } else { unfinished };
        device.monitor.wait(Duration::MAX, || outstanding.load(Ordering::Acquire) == 0)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.shared.closing.store(true, Ordering::Release);
        self.shared.device.monitor.notify();
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}

impl Shared {
    fn is_ending(&self) -> bool {
        self.closing.load(Ordering::Acquire) || self.device.monitor.is_stopping()
    }

    /// Gives `None` if the queue closes or the device stops first.
    fn wait_for<T>(&self, mut poll: impl FnMut() -> Option<T>) -> Option<T> {
        let monitor = &self.device.monitor;
        let mut found = None;
        _ = monitor.wait(Duration::MAX, || {
            found = poll();
            found.is_some() || self.is_ending()
        });
        found.filter(|_| !monitor.is_stopping())
    }

    fn serve(&self) {
        crate::kernels::reset_float_mode();
        while let Some(submission) = self.wait_for(|| self.pending.lock().pop_front()) {
            if self.run(submission).is_some() {
                self.unfinished.fetch_sub(1, Ordering::AcqRel);
            }
            self.device.monitor.notify();
        }
        self.pending.lock().clear();
        trace::flush();
    }

    /// Gives `None` if the submission was abandoned.
    fn run(&self, submission: Submission) -> Option<()> {
        let Submission { waits, recordings, callback, signals, fence } = submission;
        let monitor = &self.device.monitor;
        for (semaphore, value) in &waits {
            let is_reached = || semaphore.value() >= *value;
            if semaphore.payload.shared_pages().is_some() {
                _ = monitor.poll(Duration::MAX, || is_reached() || self.is_ending());
            }
            self.wait_for(|| is_reached().then_some(()))?;
        }
        let work = move || {
            self.set_started(Some(Instant::now()));
            // SAFETY: the promise made to `Queue::submit`.
            unsafe { Executor::run(&self.device, &recordings) };
            self.set_started(None);
            callback.into_iter().filter(|_| !monitor.is_stopping()).for_each(|callback| callback());
        };
        monitor.work(|| {
            if panic::catch_unwind(AssertUnwindSafe(work)).is_err() {
                self.device.lose("a command panicked");
            }
        });
        // A program may exit as soon as it sees the fence.
        trace::flush();
        (!monitor.is_stopping()).then(|| {
            self.unexecuted.fetch_sub(1, Ordering::AcqRel);
            signals.iter().for_each(|(semaphore, value)| semaphore.signal(monitor, *value));
            fence.iter().for_each(|fence| fence.set(monitor));
        })
    }

    fn set_started(&self, time: Option<Instant>) {
        if self.time_limit.is_some() {
            *self.started.lock() = time;
            self.device.monitor.notify();
        }
    }

    fn watch(&self, limit: Duration) -> Option<()> {
        loop {
            let started = self.wait_for(|| *self.started.lock())?;
            let finished = || *self.started.lock() != Some(started);
            if self.device.monitor.wait(limit.saturating_sub(started.elapsed()), finished) == Err(WaitError::Timeout) {
                self.device.lose(&format!("a submission ran past the limit of {} ms", limit.as_millis()));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::{KernelService, ServiceOptions};
    use crate::workers::Workers;

    #[test]
    fn a_panic_in_a_worker_loses_the_device() {
        let device =
            Arc::new(Device::new(KernelService::new(ServiceOptions::default()).unwrap(), Workers::new(2).unwrap()));
        let queue = Queue::new(device.clone(), None).unwrap();
        let both_threads = std::sync::Barrier::new(2);
        let job = move |_: &mut _| {
            both_threads.wait();
            assert_ne!(thread::current().name(), Some("scoria-worker"));
        };
        let callback = Box::new(move || device.workers.on_threads(2, job));
        let fence = Flag::default();
        // SAFETY: these submissions have no commands.
        let submit = |submission| unsafe { queue.submit(submission) };
        submit(Submission { callback: Some(callback), fence: Some(fence.clone()), ..Submission::default() }).unwrap();
        assert_eq!(queue.wait_idle(), Err(WaitError::DeviceLost));
        assert_eq!(submit(Submission::default()), Err(WaitError::DeviceLost));
        assert!(!fence.is_set());
    }
}
