//! A child process that holds the driver, so that its settings are its own and its crash ends nothing else.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, process, thread};

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::device::{self, Device, Job, Outputs};

/// A job that takes longer counts as a hang.
const TIME_LIMIT: Duration = Duration::from_secs(120);

fn send(pipe: &mut impl Write, message: &impl Serialize) -> Result<()> {
    let bytes = postcard::to_stdvec(message)?;
    pipe.write_all(&[&bytes.len().to_le_bytes()[..], &bytes].concat())?;
    Ok(pipe.flush()?)
}

fn receive<T: DeserializeOwned>(pipe: &mut impl Read) -> Result<T> {
    let mut length = [0; size_of::<usize>()];
    pipe.read_exact(&mut length)?;
    let mut bytes = vec![0; usize::from_le_bytes(length)];
    pipe.read_exact(&mut bytes)?;
    Ok(postcard::from_bytes(&bytes)?)
}

/// The child's side: gives the subgroup size, and then answers jobs until its input ends.
pub fn serve() -> Result<()> {
    send(&mut io::stdout(), &device::subgroup_size())?;
    let mut devices = [None, None];
    while let Ok(job) = receive::<Job>(&mut io::stdin()) {
        let (running, watched) = mpsc::channel::<()>();
        thread::spawn(move || {
            if watched.recv_timeout(TIME_LIMIT) == Err(mpsc::RecvTimeoutError::Timeout) {
                eprintln!("the job hangs");
                process::abort();
            }
        });
        let is_robust = job.setup.is_robust;
        let device = devices[usize::from(is_robust)].get_or_insert_with(|| Device::open(is_robust));
        let answer = device.run(&job).map_err(|error| format!("{error:#}"));
        drop(running);
        send(&mut io::stdout(), &answer)?;
    }
    Ok(())
}

pub struct Worker {
    child: Child,
    /// What the child writes to its standard error. A file never fills, as a pipe would.
    log: File,
    pub subgroup_size: u32,
}

impl Worker {
    pub fn start(variables: &[(&str, &str)]) -> Result<Self> {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let name = format!("scoria-generator-{}-{}.log", process::id(), STARTED.fetch_add(1, Ordering::Relaxed));
        let path = env::temp_dir().join(name);
        let errors = File::create_new(&path)?;
        let log = File::open(&path)?;
        fs::remove_file(&path)?;
        let mut command = scoria_cts::built_program(env::current_exe()?);
        // A warning is the only sign that hot code could not be made.
        command.arg("worker").env("SCORIA_LOG", "warn").envs(variables.iter().copied());
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors).spawn()?;
        let mut worker = Self { child, log, subgroup_size: 0 };
        worker.subgroup_size = worker.answer().map_err(|ending| anyhow::anyhow!("{ending}\n{}", worker.new_log()))?;
        Ok(worker)
    }

    fn answer<T: DeserializeOwned>(&mut self) -> Result<T, String> {
        receive(self.child.stdout.as_mut().expect("it is piped")).map_err(|_| match self.child.wait() {
            Ok(status) => format!("the process ends with {status}"),
            Err(error) => error.to_string(),
        })
    }

    fn new_log(&mut self) -> String {
        io::read_to_string(&self.log).unwrap_or_else(|error| error.to_string())
    }

    /// The error's first line is its kind, and the rest is the driver's log. The worker is then unfit for more jobs.
    pub fn run(&mut self, job: &Job) -> Result<Outputs, String> {
        // If the child has gone, the missing answer says how.
        send(self.child.stdin.as_mut().expect("it is piped"), job).ok();
        let answer = self.answer::<Result<Outputs, String>>().flatten();
        let log = self.new_log();
        match answer {
            Ok(outputs) if log.is_empty() => Ok(outputs),
            Ok(_) => Err(format!("the driver complains\n{log}")),
            Err(error) => Err(format!("{error}\n{log}")),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
