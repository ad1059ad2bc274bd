//! Running part of a test in a process of its own, for variables that the driver reads when it is loaded.

use std::ffi::OsStr;
use std::process::{self, Command};
use std::{env, fs, thread};

/// In a child, the file that takes its result.
const RESULT_FILE: &str = "CTS_CHILD_RESULT";

/// A command for a program that was built with this one, and so needs the same emulator, if there is one.
pub fn built_program(path: impl AsRef<OsStr>) -> Command {
    let Some(emulator) = env::var_os("CTS_EMULATOR") else { return Command::new(path) };
    let mut command = Command::new(emulator);
    command.arg(path);
    command
}

/// What a child left behind.
pub struct Outcome {
    /// What the body returned.
    pub bytes: Vec<u8>,
    /// Its standard error, where the driver logs.
    pub log: String,
}

/// Runs `body` in a new process with these variables set, and fails if it fails.
///
/// The child runs the calling test again, and exits in this call. So a test makes only one such call, on its own
/// thread, and does little before it.
pub fn in_child(variables: &[(&str, &str)], body: impl FnOnce() -> Vec<u8>) -> Outcome {
    in_children(&[variables], body).remove(0)
}

/// Like [`in_child`], once for each set of variables, in order.
pub fn in_children(environments: &[&[(&str, &str)]], body: impl FnOnce() -> Vec<u8>) -> Vec<Outcome> {
    if let Some(file) = env::var_os(RESULT_FILE) {
        fs::write(file, body()).unwrap();
        process::exit(0);
    }
    let test = thread::current().name().expect("not a test's own thread").to_owned();
    let run = |variables: &&[(&str, &str)]| {
        let file = crate::scratch_dir(&format!("children/{test}")).join("result");
        let output = built_program(env::current_exe().unwrap())
            .args(["--exact", "--nocapture", &test])
            .envs(variables.iter().copied())
            .env(RESULT_FILE, &file)
            .output()
            .expect("cannot start the child");
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(output.status.success(), "the child with {variables:?} ended with {}:\n{log}", output.status);
        Outcome { bytes: fs::read(file).expect("the child did not reach its body"), log }
    };
    environments.iter().map(run).collect()
}
