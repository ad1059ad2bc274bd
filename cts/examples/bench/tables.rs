//! The tables that the benchmark prints.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use scoria_cts::{TraceEvent, read_trace, scratch_dir};

use crate::measure::{Task, median};
use crate::span::estimate;
use crate::workloads::{Workload, growing};

/// Creating a pipeline is too short to time only once.
const CREATIONS: usize = 9;

fn print_row(name: &str, cells: impl IntoIterator<Item = String>) {
    println!("{name:<16}{}", cells.into_iter().map(|cell| format!("{cell:>14}")).collect::<String>());
}

fn print_head(name: &str, columns: &[&str]) {
    println!();
    print_row(name, columns.iter().map(|&column| column.into()));
}

fn print_numbers(name: &str, numbers: &[f64]) {
    print_row(name, numbers.iter().map(|number| format!("{number:.2}")));
}

fn print_summary(columns_before: usize, ratios: &[f64]) {
    let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
    let worst = ratios.iter().copied().fold(f64::INFINITY, f64::min);
    for (name, ratio) in [("geometric mean", mean), ("median", median(ratios.to_vec())), ("worst", worst)] {
        print_row(name, vec![String::new(); columns_before].into_iter().chain([format!("{ratio:.2}")]));
    }
}

/// Each driver's time, and the best other driver's over the last one's. Results must agree with the first driver's.
/// Only the last driver's faults are errors, since another may lack a feature that a workload needs.
pub fn speed(workloads: &[Workload], drivers: &[(String, PathBuf)]) -> Result<()> {
    let names = drivers.iter().map(|(name, _)| name.as_str());
    print_head("run, ms", &Vec::from_iter(names.chain((drivers.len() > 1).then_some("lead"))));
    let mut leads = Vec::new();
    let mut faults = Vec::new();
    let mut last_failed = false;
    for workload in workloads {
        let mut times = Vec::new();
        let mut reference = None;
        for (name, manifest) in drivers {
            let outcome = Task::new(workload.name).in_child(manifest, &[]).and_then(|figures| {
                let expected = reference.get_or_insert_with(|| figures.result.clone());
                ensure!(workload.agrees(expected, &figures.result), "the result differs");
                Ok(figures.run_ms)
            });
            times.push(outcome.map_err(|error| faults.push(format!("{} on {name}: {error}", workload.name))).ok());
        }
        last_failed |= times.last() == Some(&None);
        let lead = lead(&times).inspect(|&lead| leads.push(lead));
        let cells = times.into_iter().chain(lead.map(Some));
        print_row(workload.name, cells.map(|cell| cell.map_or("failed".into(), |number| format!("{number:.2}"))));
    }
    if !leads.is_empty() {
        print_summary(drivers.len(), &leads);
    }
    faults.iter().for_each(|fault| eprintln!("{fault}"));
    ensure!(!last_failed, "the last driver failed a workload");
    Ok(())
}

fn lead(times: &[Option<f64>]) -> Option<f64> {
    let (last, others) = times.split_last()?;
    Some(others.iter().flatten().copied().reduce(f64::min)? / (*last)?)
}

/// Two threads against one, and the share of serial work that would explain the ratio by Amdahl's law.
pub fn threads(workloads: &[Workload], manifest: &Path) -> Result<()> {
    print_head("run, ms", &["one thread", "two threads", "ratio", "serial, %"]);
    for workload in workloads {
        let time = |threads| Task::new(workload.name).in_child(manifest, &[("SCORIA_THREADS", threads)]);
        let one = time("1")?.run_ms;
        let two = time("2")?.run_ms;
        print_numbers(workload.name, &[one, two, one / two, (200.0 * two / one - 100.0).max(0.0)]);
    }
    Ok(())
}

/// The work and the span of a typical run, and the speed-ups that they let one expect.
pub fn span(workloads: &[Workload], manifest: &Path) -> Result<()> {
    print_head("estimate", &["work, ms", "span, ms", "on 64 cores", "on 16 cores"]);
    let mut speed_ups = Vec::new();
    for workload in workloads {
        let path = scratch_dir("bench-trace").join("trace.json");
        let variables = [("SCORIA_THREADS", "1"), ("SCORIA_TRACE", path.to_str().context("the path is no text")?)];
        let figures = Task::new(workload.name).in_child(manifest, &variables)?;
        let run = TraceEvent { start: figures.start_ms * 1e3, duration: figures.run_ms * 1e3, ..TraceEvent::default() };
        let events = read_trace(&path)?;
        let [work, span, on_64, on_16] = [1, u64::MAX, 64, 16].map(|cores| estimate(&run, &events, cores) / 1e3);
        speed_ups.push(work / on_16);
        print_numbers(workload.name, &[work, span, work / on_64, work / on_16]);
    }
    print_summary(3, &speed_ups);
    Ok(())
}

/// The first pipeline of a process, from an empty cache and from the data that another process saved.
pub fn cache(workloads: &[Workload], manifest: &Path) -> Result<()> {
    print_head("creation, ms", &["cold", "warm", "ratio"]);
    let mut ratios = Vec::new();
    for workload in workloads {
        let cold = Task { create_only: true, ..Task::new(workload.name) };
        let warm = Task { cache: cold.in_child(manifest, &[])?.cache, ..cold.clone() };
        let time = |task: &Task| {
            let times = (0..CREATIONS).map(|_| Ok(task.in_child(manifest, &[])?.create_ms));
            times.collect::<Result<_>>().map(median)
        };
        let cold = time(&cold)?;
        let warm = time(&warm)?;
        ratios.push(cold / warm);
        print_numbers(workload.name, &[cold, warm, cold / warm]);
    }
    print_summary(2, &ratios);
    Ok(())
}

/// What ten times the work costs.
pub fn growth(manifest: &Path) -> Result<()> {
    print_head("ten times the", &["run, ratio", "create, ratio", "peak, MB", "was, MB"]);
    for Workload { name, .. } in growing(1) {
        let [small, large] = [1, 10].map(|times| Task { times, ..Task::new(name) }.in_child(manifest, &[]));
        let small = small?;
        let large = large?;
        let ratios = [large.run_ms / small.run_ms, large.create_ms / small.create_ms];
        print_numbers(name, &[ratios, [large.peak_mb, small.peak_mb]].concat());
    }
    Ok(())
}
