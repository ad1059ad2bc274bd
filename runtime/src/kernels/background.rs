//! The threads that compile. None is a worker, so compiling and rendering never wait for one another.

use super::float_mode::reset_float_mode;
use parking_lot::{Condvar, Mutex};
use scoria_compiler::{Error, Result};
use std::io;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

/// The deepest control flow for which hot code is made.
pub const MOST_HOT_NESTING: usize = 1024;

/// The passes recurse over nested control flow.
pub const fn compiler_stack_bytes(nesting: usize) -> usize {
    (8 << 20) + nesting * (6 << 10)
}

fn builder(nesting: usize) -> thread::Builder {
    thread::Builder::new().name("scoria-compiler".into()).stack_size(compiler_stack_bytes(nesting))
}

/// Starts a thread with the stack for this much nesting, and with the floating-point mode that folding expects.
pub fn on_compiler_thread<'scope, R: Send + 'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    nesting: usize,
    work: impl FnOnce() -> R + Send + 'scope,
) -> io::Result<thread::ScopedJoinHandle<'scope, R>> {
    let _blocked_in_new_threads = scoria_os::BlockedSignals::on_this_thread();
    builder(nesting).spawn_scoped(scope, || {
        reset_float_mode();
        work()
    })
}

/// Runs `work` on such a thread, and waits for it.
pub fn with_compiler_stack<R: Send>(nesting: usize, work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
    thread::scope(|scope| {
        let thread = on_compiler_thread(scope, nesting, work).map_err(|error| Error::NoThread(error.to_string()))?;
        thread.join().unwrap_or_else(|_| Err(Error::Internal("a panic".into())))
    })
}

type Task = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct TaskList {
    tasks: Vec<Task>,
    /// Absent until the first task.
    thread: Option<JoinHandle<()>>,
    is_stopping: bool,
}

/// Runs tasks one at a time, the newest first: it is the likeliest to be for a command that still runs.
#[derive(Default)]
pub struct Background {
    state: Mutex<TaskList>,
    changed: Condvar,
}

impl Background {
    pub fn push(self: &Arc<Self>, task: impl FnOnce() + Send + 'static) {
        let mut state = self.state.lock();
        if state.thread.is_none() && !state.is_stopping {
            let this = self.clone();
            let started = builder(MOST_HOT_NESTING).spawn(move || this.serve());
            state.thread = started.inspect_err(|error| log::warn!("no thread to make hot code: {error}")).ok();
        }
        if state.thread.is_some() {
            state.tasks.push(Box::new(task));
            self.changed.notify_one();
        }
    }

    fn serve(&self) {
        reset_float_mode();
        loop {
            let mut state = self.state.lock();
            self.changed.wait_while(&mut state, |state| state.tasks.is_empty() && !state.is_stopping);
            let Some(task) = state.tasks.pop() else { return };
            drop(state);
            task();
        }
    }

    /// Drops the tasks that have not begun, and waits for the one that has.
    pub fn stop(&self) {
        let mut state = self.state.lock();
        state.is_stopping = true;
        state.tasks.clear();
        let thread = state.thread.take();
        drop(state);
        self.changed.notify_one();
        thread.into_iter().for_each(|thread| _ = thread.join());
    }
}
