//! Times Vulkan drivers side by side, and checks each one's results against the first one's.

mod workloads;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use scoria_cts::{Gpu, Instance, scratch_dir};

use workloads::{WORKLOADS, Workload};

const LEAST_RUNS: usize = 5;
const BUDGET: Duration = Duration::from_millis(700);

/// Times drivers side by side. A lead above 1 means that the last driver is the fastest.
#[derive(Parser)]
struct Options {
    #[arg(value_name = "NAME=MANIFEST", value_parser = parse_driver, required_unless_present = "measure_into")]
    drivers: Vec<(String, PathBuf)>,
    /// Run only these workloads
    #[arg(long, value_delimiter = ',', value_parser = WORKLOADS.map(|workload| workload.name))]
    only: Vec<String>,
    /// Be the child that measures one workload on one driver, and write its result to this file
    #[arg(long, hide = true)]
    measure_into: Option<PathBuf>,
}

fn parse_driver(argument: &str) -> Result<(String, PathBuf)> {
    let (name, manifest) = argument.split_once('=').context("expected NAME=MANIFEST")?;
    Ok((name.into(), fs::canonicalize(manifest)?))
}

fn main() -> Result<()> {
    let options = Options::parse();
    let is_chosen =
        |workload: &&Workload| options.only.is_empty() || options.only.iter().any(|name| name == workload.name);
    let mut chosen = WORKLOADS.iter().filter(is_chosen);
    match &options.measure_into {
        Some(file) => measure(chosen.next().context("no workload")?, file),
        None => compare(chosen, &options.drivers),
    }
}

/// Prints the median milliseconds to record, submit and wait for one run. The first run is left out.
fn measure(workload: &Workload, file: &Path) -> Result<()> {
    // Programs rarely ask for robustness, and it slows other drivers.
    let gpu = Gpu::open(Instance::new(), |features| {
        features.core.robust_buffer_access = 0;
        features.vulkan13.robust_image_access = 0;
        features.robustness2 = Default::default();
    });
    let job = workload.prepare(&gpu);
    let run = || {
        let start = Instant::now();
        gpu.run(|commands| job.record(commands));
        start.elapsed()
    };
    run();
    let mut times = Vec::new();
    while times.len() < LEAST_RUNS || times.iter().sum::<Duration>() < BUDGET {
        times.push(run());
    }
    times.sort();
    println!("{}", times[times.len() / 2].as_secs_f64() * 1e3);
    Ok(fs::write(file, job.result(&gpu))?)
}

fn measure_in_child(workload: &Workload, manifest: &Path) -> Result<(f64, Vec<u8>)> {
    let file = scratch_dir("bench").join("result");
    let output = Command::new(env::current_exe()?)
        .args(["--only", workload.name, "--measure-into"])
        .arg(&file)
        .env("CTS_MANIFEST", manifest)
        .output()?;
    ensure!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    Ok((String::from_utf8(output.stdout)?.trim().parse()?, fs::read(file)?))
}

fn compare<'a>(workloads: impl Iterator<Item = &'a Workload>, drivers: &[(String, PathBuf)]) -> Result<()> {
    let names: String = drivers.iter().map(|(name, _)| format!("{name:>14}")).collect();
    println!("{:<12}{names}{}", "ms", if drivers.len() > 1 { "    lead" } else { "" });
    let (mut leads, mut faults) = (Vec::new(), Vec::new());
    for workload in workloads {
        let (mut times, mut reference) = (Vec::new(), None);
        for (name, manifest) in drivers {
            let outcome = measure_in_child(workload, manifest).and_then(|(time, result)| {
                ensure!(
                    workload.agrees(reference.get_or_insert_with(|| result.clone()), &result),
                    "the result differs"
                );
                Ok(time)
            });
            times.push(outcome.map_err(|error| faults.push(format!("{} on {name}: {error}", workload.name))).ok());
        }
        let cell = |time: &Option<f64>| time.map_or(format!("{:>14}", "failed"), |time| format!("{time:>14.2}"));
        let lead = lead(&times).inspect(|&lead| leads.push(lead)).map(|lead| format!("{lead:>8.2}"));
        println!("{:<12}{}{}", workload.name, times.iter().map(cell).collect::<String>(), lead.unwrap_or_default());
    }
    if !leads.is_empty() {
        let mean = leads.iter().product::<f64>().powf(1.0 / leads.len() as f64);
        println!("{:<width$}{mean:>8.2}", "geometric mean", width = 12 + names.len());
    }
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

/// The best other driver's time over the last driver's.
fn lead(times: &[Option<f64>]) -> Option<f64> {
    let (last, others) = times.split_last()?;
    Some(others.iter().flatten().copied().reduce(f64::min)? / (*last)?)
}
