//! Estimates a run's time on more cores, from a trace of it on one.
//!
//! The parts of each parallel step are dealt out in order, each to the core that is free first. All else stays serial.
//! Memory bandwidth and the time that a thread takes to wake are left out, so real machines do worse.

use scoria_cts::TraceEvent;

/// The microseconds of `run` on this many cores. With as many as there are parts, that is its span.
pub fn estimate(run: &TraceEvent, events: &[TraceEvent], cores: u64) -> f64 {
    let steps = events.iter().enumerate().filter(|(_, step)| step.category == "parallel" && run.contains(step));
    let saved = steps.map(|(index, step)| {
        let inside = events[index..].iter().take_while(|event| step.contains(event));
        let parts = Vec::from_iter(inside.filter(|event| event.category == "part").map(|part| part.duration));
        let count = step.args["parts"].as_u64().unwrap_or(1).max(1);
        match parts.iter().sum::<f64>() {
            0.0 => step.duration * (1.0 - count.div_ceil(cores) as f64 / count as f64),
            work => work - finishing_time(&parts, cores.min(count)),
        }
    });
    let tracing = events.iter().filter(|event| event.name == "writing the trace" && run.contains(event));
    run.duration - tracing.map(|event| event.duration).sum::<f64>() - saved.sum::<f64>()
}

fn finishing_time(parts: &[f64], cores: u64) -> f64 {
    let mut busy_until = vec![0.0; cores as usize];
    for part in parts {
        *busy_until.iter_mut().min_by(|a, b| f64::total_cmp(a, b)).expect("there is a core") += part;
    }
    busy_until.into_iter().fold(0.0, f64::max)
}
