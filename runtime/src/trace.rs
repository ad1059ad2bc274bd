//! Records where time goes, in the Trace Event format that Perfetto opens. Like the log, the trace is the process's.

use parking_lot::Mutex;
use scoria_os::monotonic_nanoseconds;
use serde_json::{Value, json};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

static TRACE: OnceLock<Trace> = OnceLock::new();

struct Trace {
    file: File,
    /// Events wait here until a submission has ended, so that writing them takes none of its time.
    events: Mutex<Vec<Event>>,
}

struct Event {
    track: u32,
    name: String,
    /// In nanoseconds.
    start: u64,
    kind: EventKind,
}

enum EventKind {
    TrackName,
    Activity { activity: Activity, end: u64 },
    BeginLabel,
    EndLabel,
}

#[derive(Clone, Copy)]
pub enum Activity {
    /// A submission, or one of its commands.
    Command,
    Compilation,
    /// Work that as many threads could share as it has parts.
    Parallel {
        parts: u64,
    },
    /// One such part. Parts that are all alike may go without.
    Part,
}

thread_local! {
    static THREAD_TRACK: u32 = new_track(std::thread::current().name().unwrap_or("program"));
    /// Labels need not nest with passes and submissions, so they have a track of their own.
    static LABEL_TRACK: u32 = new_track("labels");
}

/// Appends to a file from now on, unless the process already has a trace.
pub fn start(path: &Path) -> io::Result<()> {
    let mut file = File::options().append(true).create(true).open(path)?;
    // The format lets the array stay open, so a trace survives a crash, and several processes can share one.
    if file.metadata()?.len() == 0 {
        file.write_all(b"[\n")?;
    }
    TRACE.get_or_init(|| Trace { file, events: Mutex::default() });
    Ok(())
}

#[inline]
pub fn is_on() -> bool {
    TRACE.get().is_some()
}

fn record(track: u32, name: String, start: u64, kind: EventKind) {
    TRACE.get().inspect(|trace| trace.events.lock().push(Event { track, name, start, kind }));
}

fn new_track(name: &str) -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    let track = NEXT.fetch_add(1, Ordering::Relaxed);
    record(track, name.into(), 0, EventKind::TrackName);
    track
}

/// What this thread does until the value is dropped.
pub struct Scope {
    activity: Activity,
    name: String,
    start: u64,
}

#[inline]
#[must_use]
pub fn scope(activity: Activity, name: impl Display) -> Option<Scope> {
    is_on().then(|| Scope { activity, name: name.to_string(), start: monotonic_nanoseconds() })
}

impl Drop for Scope {
    fn drop(&mut self) {
        let kind = EventKind::Activity { activity: self.activity, end: monotonic_nanoseconds() };
        record(THREAD_TRACK.with(|&track| track), std::mem::take(&mut self.name), self.start, kind);
    }
}

/// Begins one of the program's labels on this queue, or without a name ends the last.
pub fn label(name: Option<&str>) {
    let kind = if name.is_some() { EventKind::BeginLabel } else { EventKind::EndLabel };
    record(LABEL_TRACK.with(|&track| track), name.unwrap_or_default().into(), monotonic_nanoseconds(), kind);
}

/// Writes the events so far.
pub fn flush() {
    let Some(Trace { file, events }) = TRACE.get() else { return };
    let _scope = scope(Activity::Command, "writing the trace");
    let events = std::mem::take(&mut *events.lock());
    let lines: String = events.iter().map(|event| format!("{},\n", event.to_json())).collect();
    if let Err(error) = { file }.write_all(lines.as_bytes()) {
        log::error!("part of the trace is lost: {error}");
    }
}

impl Event {
    fn to_json(&self) -> Value {
        let microseconds = |nanoseconds: u64| nanoseconds as f64 / 1e3;
        let mut event = match self.kind {
            EventKind::TrackName => json!({ "ph": "M", "name": "thread_name", "args": { "name": self.name } }),
            EventKind::BeginLabel => json!({ "ph": "B", "name": self.name }),
            EventKind::EndLabel => json!({ "ph": "E" }),
            EventKind::Activity { activity, end } => {
                let (category, args) = match activity {
                    Activity::Command => ("command", json!({})),
                    Activity::Compilation => ("compilation", json!({})),
                    Activity::Parallel { parts } => ("parallel", json!({ "parts": parts })),
                    Activity::Part => ("part", json!({})),
                };
                let duration = microseconds(end - self.start);
                json!({ "ph": "X", "name": self.name, "cat": category, "args": args, "dur": duration })
            }
        };
        event["pid"] = std::process::id().into();
        event["tid"] = self.track.into();
        event["ts"] = microseconds(self.start).into();
        event
    }
}
