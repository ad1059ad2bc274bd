//! Reads what `SCORIA_TRACE` writes.

use std::path::Path;

use serde::Deserialize;

/// Times are in microseconds of the monotonic clock.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct TraceEvent {
    pub name: String,
    #[serde(rename = "ph")]
    pub phase: char,
    #[serde(rename = "cat")]
    pub category: String,
    #[serde(rename = "ts")]
    pub start: f64,
    #[serde(rename = "dur")]
    pub duration: f64,
    pub args: serde_json::Value,
}

impl TraceEvent {
    pub fn contains(&self, other: &TraceEvent) -> bool {
        (self.start..=self.start + self.duration).contains(&other.start)
    }
}

/// In the order in which they start.
pub fn read_trace(path: &Path) -> anyhow::Result<Vec<TraceEvent>> {
    let closed = format!("{}]", std::fs::read_to_string(path)?.trim_end_matches([',', '\n']));
    let mut events: Vec<TraceEvent> = serde_json::from_str(&closed)?;
    events.sort_by(|a, b| a.start.total_cmp(&b.start));
    Ok(events)
}
