//! Measures one workload on one driver, in a process of its own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use scoria_cts::{Gpu, Instance, process_status, scratch_dir};
use serde::{Deserialize, Serialize};

use crate::workloads::{WORKLOADS, growing};

const LEAST_RUNS: usize = 5;
const BUDGET: Duration = Duration::from_millis(700);

/// What a child is asked to do.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Task {
    pub workload: String,
    /// The size of a workload that grows.
    pub times: u32,
    /// The data that the pipeline cache starts from.
    pub cache: Vec<u8>,
    /// Stop once the pipeline exists.
    pub create_only: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Figures {
    pub create_ms: f64,
    /// The median time to record, submit and wait, with the first run left out.
    pub run_ms: f64,
    /// When that run began, on the monotonic clock.
    pub start_ms: f64,
    pub peak_mb: f64,
    pub cache: Vec<u8>,
    pub result: Vec<u8>,
}

impl Task {
    pub fn new(workload: &str) -> Task {
        Task { workload: workload.into(), ..Task::default() }
    }

    pub fn in_child(&self, manifest: &Path, variables: &[(&str, &str)]) -> Result<Figures> {
        let file = scratch_dir("bench").join("exchange");
        fs::write(&file, postcard::to_stdvec(self)?)?;
        let mut child = Command::new(env::current_exe()?);
        child.arg("--child").arg(&file).env("CTS_MANIFEST", manifest).envs(variables.iter().copied());
        let output = child.output()?;
        ensure!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
        Ok(postcard::from_bytes(&fs::read(file)?)?)
    }

    fn measure(&self) -> Result<Figures> {
        let workload = WORKLOADS.into_iter().chain(growing(self.times)).find(|it| it.name == self.workload);
        // Programs rarely ask for robustness, and it slows other drivers.
        let gpu = Gpu::open(Instance::new(), |features| {
            features.core.robust_buffer_access = 0;
            features.vulkan13.robust_image_access = 0;
            features.robustness2 = Default::default();
        });
        let cache = gpu.pipeline_cache(&self.cache);
        let job = workload.context("no such workload")?.prepare(&gpu, cache);
        let created = Figures { create_ms: ms(job.creation), cache: gpu.cache_data(cache), ..Figures::default() };
        if self.create_only {
            return Ok(created);
        }
        let run = || {
            let start = monotonic_time();
            gpu.run(|commands| job.record(commands));
            (monotonic_time() - start, start)
        };
        run();
        let mut times = Vec::new();
        while times.len() < LEAST_RUNS || times.iter().map(|(time, _)| time).sum::<Duration>() < BUDGET {
            times.push(run());
        }
        times.sort();
        let [run_ms, start_ms] = <[Duration; 2]>::from(times[times.len() / 2]).map(ms);
        let peak_mb = process_status("VmHWM") as f64 / 1024.0;
        Ok(Figures { run_ms, start_ms, peak_mb, result: job.result(&gpu), ..created })
    }
}

/// The child's side: replaces the task in the file with its figures.
pub fn serve(file: PathBuf) -> Result<()> {
    let task: Task = postcard::from_bytes(&fs::read(&file)?)?;
    Ok(fs::write(file, postcard::to_stdvec(&task.measure()?)?)?)
}

fn monotonic_time() -> Duration {
    Duration::from_nanos(scoria_os::monotonic_nanoseconds())
}

fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
