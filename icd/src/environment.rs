//! The `SCORIA_` variables, and the log.

use crate::headers as vk;
use log::LevelFilter;
use scoria_compiler::Isa;
use scoria_compiler::abi::{DEFAULT_SUBGROUP_SIZE, SUBGROUP_SIZES};
use scoria_runtime::kernels::{ServiceOptions, Tiering};
use scoria_runtime::trace;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

const PREFIX: &str = "SCORIA_";
const MAX_THREADS: usize = 1024;

/// What the environment asks for. Each instance reads it once.
#[derive(Clone, Debug)]
pub struct Settings {
    pub log: LevelFilter,
    /// Absent to follow the CPU affinity and the container's quota.
    pub threads: Option<usize>,
    pub api_version: u32,
    pub time_limit: Option<Duration>,
    pub subgroup_size: u32,
    trace: Option<PathBuf>,
    pub kernels: ServiceOptions,
}

struct EnvironmentVariable {
    name: &'static str,
    expects: &'static str,
    /// Gives `None` for a bad value.
    apply: fn(&mut Settings, &str) -> Option<()>,
}

const VARIABLES: &[EnvironmentVariable] = &[
    EnvironmentVariable {
        name: "LOG",
        expects: "off, error, warn, info, debug or trace",
        apply: |settings, value| value.parse().ok().map(|level| settings.log = level),
    },
    EnvironmentVariable {
        name: "THREADS",
        expects: "a number from 1 to 1024",
        apply: |settings, value| {
            settings.threads = Some(value.parse().ok().filter(|count| (1..=MAX_THREADS).contains(count))?);
            Some(())
        },
    },
    EnvironmentVariable {
        name: "API_VERSION",
        expects: "1.1, 1.2, 1.3 or 1.4",
        apply: |settings, value| {
            let minor = value.strip_prefix("1.")?.parse().ok().filter(|minor| (1..=4).contains(minor))?;
            settings.api_version = vk::make_api_version(0, 1, minor, 0);
            Some(())
        },
    },
    EnvironmentVariable {
        name: "TIMEOUT_MS",
        expects: "a positive number of milliseconds",
        apply: |settings, value| {
            settings.time_limit = Some(Duration::from_millis(value.parse().ok().filter(|&ms| ms > 0)?));
            settings.kernels.compiler.cancellable = true;
            Some(())
        },
    },
    EnvironmentVariable {
        name: "CHECK",
        expects: "bounds",
        apply: |settings, value| (value == "bounds").then(|| settings.kernels.compiler.spirv.check_bounds = true),
    },
    EnvironmentVariable {
        name: "SUBGROUP_SIZE",
        expects: "8, 16, 32 or 64",
        apply: |settings, value| {
            let is_offered = |size: &u32| size.is_power_of_two() && SUBGROUP_SIZES.contains(size);
            settings.subgroup_size = value.parse().ok().filter(is_offered)?;
            Some(())
        },
    },
    EnvironmentVariable {
        name: "ISA",
        expects: "baseline, avx2 or avx512",
        apply: |settings, value| {
            let names = [("baseline", Isa::Baseline), ("avx2", Isa::Avx2), ("avx512", Isa::Avx512)];
            settings.kernels.compiler.isa = names.into_iter().find(|&(name, _)| name == value)?.1;
            Some(())
        },
    },
    EnvironmentVariable {
        name: "TRACE",
        expects: "the path of a file",
        apply: |settings, value| {
            settings.trace = Some(value.into());
            Some(())
        },
    },
    EnvironmentVariable {
        name: "DEBUG",
        expects: "any of ir, asm, times, perf, baseline, general, hot, nogather and aarch64, with commas between them",
        apply: |settings, value| {
            let mut options = settings.kernels.clone();
            for word in value.split(',') {
                match word.trim() {
                    "ir" => options.compiler.dump_ir = true,
                    "asm" => options.compiler.dump_asm = true,
                    "times" => options.compiler.dump_times = true,
                    "perf" => options.perf_map = true,
                    "baseline" => options.compiler.isa = Isa::Baseline,
                    "general" => options.tiering = Tiering::Never,
                    "hot" => options.tiering = Tiering::AtOnce,
                    "nogather" => options.compiler.avoids_gathers = true,
                    "aarch64" => options.compiler.also_aarch64 = true,
                    _ => return None,
                }
            }
            settings.kernels = options;
            Some(())
        },
    },
];

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            log: LevelFilter::Error,
            threads: None,
            api_version: vk::API_VERSION_1_4,
            time_limit: None,
            subgroup_size: DEFAULT_SUBGROUP_SIZE,
            trace: None,
            kernels: ServiceOptions::default(),
        }
    }
}

impl Settings {
    /// Reads the variables, starts the log and the trace, and reports the values that it ignores.
    pub fn from_environment() -> Settings {
        let (settings, complaints) =
            Settings::parse(|name| std::env::var_os(name).map(|value| value.to_string_lossy().into_owned()));
        _ = log::set_logger(&StandardError);
        log::set_max_level(settings.log);
        complaints.iter().for_each(|complaint| log::error!("{complaint}"));
        if let Some(path) = &settings.trace
            && let Err(error) = trace::start(path)
        {
            log::error!("there is no trace, because {path:?} cannot be written: {error}");
        }
        settings
    }

    fn parse(lookup: impl Fn(&str) -> Option<String>) -> (Settings, Vec<String>) {
        let mut settings = Settings::default();
        let complaint = |variable: &EnvironmentVariable| {
            let name = format!("{PREFIX}{}", variable.name);
            let value = lookup(&name).filter(|value| !value.is_empty())?;
            let is_bad = (variable.apply)(&mut settings, value.trim()).is_none();
            is_bad.then(|| format!("{name}={value:?} is ignored: expected {}", variable.expects))
        };
        let complaints = VARIABLES.iter().filter_map(complaint).collect();
        (settings, complaints)
    }
}

struct StandardError;

impl log::Log for StandardError {
    /// Cranelift logs through the same crate, at great length.
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().contains("scoria") || metadata.level() <= log::Level::Warn
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            let line = format!("scoria: {}: {}\n", record.level().as_str().to_lowercase(), record.args());
            _ = std::io::stderr().write_all(line.as_bytes());
        }
    }

    fn flush(&self) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(name: &str, value: &str) -> (Settings, Vec<String>) {
        Settings::parse(|asked| (asked == name).then(|| value.to_owned()))
    }

    #[test]
    fn good_values_are_taken() {
        assert_eq!(parse("SCORIA_THREADS", "7").0.threads, Some(7));
        assert_eq!(parse("SCORIA_API_VERSION", "1.1").0.api_version, vk::API_VERSION_1_1);
        assert_eq!(parse("SCORIA_LOG", "warn").0.log, LevelFilter::Warn);
        let (settings, complaints) = parse("SCORIA_DEBUG", "asm, perf");
        assert!(settings.kernels.compiler.dump_asm && settings.kernels.perf_map && !settings.kernels.compiler.dump_ir);
        assert!(complaints.is_empty());
    }

    #[test]
    fn a_bad_value_is_named_and_changes_nothing() {
        // Any text is a path.
        for variable in VARIABLES.iter().filter(|variable| variable.name != "TRACE") {
            let name = format!("{PREFIX}{}", variable.name);
            for value in ["0", "-1", "1.0", "ir,nonsense", "99999999999999999999999"] {
                let (settings, complaints) = parse(&name, value);
                assert!(matches!(&complaints[..], [only] if only.contains(&name) && only.contains(value)));
                assert_eq!(format!("{settings:?}"), format!("{:?}", Settings::default()));
            }
        }
    }

    #[test]
    fn the_manual_lists_every_variable() {
        let manual = include_str!("../../docs/environment.md");
        assert!(VARIABLES.iter().all(|variable| manual.contains(&format!("`{PREFIX}{}`", variable.name))));
    }
}
