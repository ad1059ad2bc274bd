//! Generates well-defined shaders from seeds, and checks each tier of the driver against an oracle.
//!
//! docs/testing.md describes its use. `CTS_MANIFEST` names a driver other than the built one.

mod device;
mod emit;
mod generate;
mod oracle;
mod print;
mod program;
mod reduce;
mod setup;
mod textures;
mod tiers;
mod worker;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand};

use generate::generate;
use program::Program;
use tiers::{TIERS, Workers};

/// The reducer settles for what it has after this long.
const REDUCTION_TIME: Duration = Duration::from_secs(300);

#[derive(Parser)]
#[command(about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Runs only these tiers
    #[arg(long, global = true, value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(TIERS.iter().map(|tier| tier.name)))]
    tiers: Vec<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Checks a range of seeds, and prints each fault and a digest of all outputs
    Run(Search),
    /// Shrinks the program of a failing seed, and prints it
    Reduce(Single),
    /// Prints the program of a seed
    Show(Single),
    #[command(hide = true)]
    Worker,
}

#[derive(Args)]
struct Search {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Stops after this many seeds
    #[arg(long, required_unless_present = "minutes")]
    count: Option<u64>,
    /// Stops after this long
    #[arg(long)]
    minutes: Option<u32>,
    /// Stops after this many faults
    #[arg(long, default_value_t = 20)]
    faults: u64,
    /// How many programs run at once [default: the number of CPUs]
    #[arg(long)]
    jobs: Option<usize>,
}

#[derive(Args)]
struct Single {
    seed: u64,
    /// Also writes the SPIR-V modules into this directory
    #[arg(long)]
    spirv: Option<PathBuf>,
}

#[derive(Default)]
struct Tally {
    taken: AtomicU64,
    checked: AtomicU64,
    faults: AtomicU64,
    /// A sum, so that it does not depend on the order in which seeds finish.
    digest: AtomicU64,
}

fn main() -> Result<()> {
    let Arguments { command, tiers } = Arguments::parse();
    match command {
        Command::Run(search) => run(&search, &tiers),
        Command::Reduce(single) => show(&reduced(single.seed, Workers::new(&tiers))?, single.spirv.as_deref()),
        Command::Show(single) => {
            let (program, _) = generate(single.seed, Workers::new(&tiers).subgroup_size()?);
            show(&program, single.spirv.as_deref())
        }
        Command::Worker => worker::serve(),
    }
}

fn run(search: &Search, tiers: &[String]) -> Result<()> {
    let tally = Tally::default();
    let deadline = search.minutes.map(|minutes| Instant::now() + Duration::from_secs(60) * minutes);
    let jobs = search.jobs.map_or_else(|| thread::available_parallelism().map(usize::from), Ok)?;
    thread::scope(|scope| {
        let threads: Vec<_> = (0..jobs).map(|_| scope.spawn(|| check_seeds(search, tiers, deadline, &tally))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("the generator panicked"))
    })?;
    let [checked, faults, digest] = [tally.checked, tally.faults, tally.digest].map(AtomicU64::into_inner);
    println!("{checked} shaders from seed {}, {faults} faults, digest {digest:016x}", search.seed);
    ensure!(faults == 0, "shrink a failing program with `scoria-generator reduce SEED`");
    Ok(())
}

fn check_seeds(search: &Search, tiers: &[String], deadline: Option<Instant>, tally: &Tally) -> Result<()> {
    let mut workers = Workers::new(tiers);
    let subgroup_size = workers.subgroup_size()?;
    while tally.faults.load(Relaxed) < search.faults && deadline.is_none_or(|deadline| Instant::now() < deadline) {
        let taken = tally.taken.fetch_add(1, Relaxed);
        if search.count.is_some_and(|count| taken >= count) {
            break;
        }
        let seed = search.seed.wrapping_add(taken);
        let (program, expected) = generate(seed, subgroup_size);
        match workers.check(&program, &expected)? {
            Ok(outputs) => {
                let mut hasher = DefaultHasher::new();
                (seed, outputs).hash(&mut hasher);
                tally.digest.fetch_add(hasher.finish(), Relaxed);
            }
            Err(fault) => {
                println!("seed {seed} ({:?}): {fault}\n", program.setup.host);
                tally.faults.fetch_add(1, Relaxed);
            }
        }
        tally.checked.fetch_add(1, Relaxed);
    }
    Ok(())
}

fn reduced(seed: u64, mut workers: Workers) -> Result<Program> {
    let subgroup_size = workers.subgroup_size()?;
    let (program, expected) = generate(seed, subgroup_size);
    let Err(mut fault) = workers.check(&program, &expected)? else { anyhow::bail!("seed {seed} does not fail") };
    let deadline = Instant::now() + REDUCTION_TIME;
    let program = reduce::reduce(program, |candidate| {
        if Instant::now() < deadline
            && let Ok(expected) = oracle::predict(candidate, subgroup_size)
            && let Ok(Err(again)) = workers.check(candidate, &expected)
            && again.is_like(&fault)
        {
            fault = again;
            return true;
        }
        false
    });
    println!("seed {seed}: {fault}\n");
    Ok(program)
}

fn show(program: &Program, spirv: Option<&Path>) -> Result<()> {
    write!(io::stdout(), "{program}")?;
    let Some(directory) = spirv else { return Ok(()) };
    fs::create_dir_all(directory)?;
    for (stage, words) in emit::modules(program) {
        let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        fs::write(directory.join(format!("{stage:?}.spv")), bytes)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests;
