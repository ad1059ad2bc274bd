//! Times Vulkan drivers side by side, and then looks closer at the last one.

mod job;
mod measure;
mod scene;
mod span;
mod tables;
mod workloads;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

use scoria_cts::{Gpu, save_png};
use workloads::{Kind, WORKLOADS, Workload};

/// Times drivers side by side. A lead above 1 means that the last driver is the fastest.
#[derive(Parser)]
struct Options {
    #[arg(value_name = "NAME=MANIFEST", value_parser = parse_driver, required_unless_present_any = ["child", "picture"])]
    drivers: Vec<(String, PathBuf)>,
    /// Run only these workloads
    #[arg(long, value_delimiter = ',', value_parser = WORKLOADS.map(|workload| workload.name))]
    only: Vec<String>,
    /// Print these tables. All but the first are about the last driver alone
    #[arg(long, value_delimiter = ',', default_value = "speed,threads,span,cache,growth")]
    tables: Vec<Table>,
    /// Measure nothing, and save what the path tracer gives with many samples on the built driver
    #[arg(long, value_name = "PNG")]
    picture: Option<PathBuf>,
    /// Do the task in this file
    #[arg(long, hide = true)]
    child: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Table {
    Speed,
    Threads,
    Span,
    Cache,
    Growth,
}

fn parse_driver(argument: &str) -> Result<(String, PathBuf)> {
    let (name, manifest) = argument.split_once('=').context("expected NAME=MANIFEST")?;
    Ok((name.into(), fs::canonicalize(manifest)?))
}

fn save_picture(path: PathBuf) -> Result<()> {
    let paths =
        WORKLOADS.into_iter().find(|it| matches!(it.kind, Kind::Paths { .. })).context("no workload traces paths")?;
    let gpu = Gpu::new();
    let job = Workload { kind: Kind::Paths { samples: 256 }, ..paths }.prepare(&gpu, Default::default());
    gpu.run(|commands| job.record(commands));
    save_png(path, scene::PICTURE[0], job.result(&gpu).as_chunks().0);
    Ok(())
}

fn main() -> Result<()> {
    let Options { drivers, only, tables, picture, child } = Options::parse();
    if let Some(path) = picture {
        return save_picture(path);
    }
    if let Some(file) = child {
        return measure::serve(file);
    }
    let mut workloads = WORKLOADS.to_vec();
    workloads.retain(|workload| only.is_empty() || only.iter().any(|name| name == workload.name));
    let (_, last) = drivers.last().context("no driver is given")?;
    tables.into_iter().try_for_each(|table| match table {
        Table::Speed => tables::speed(&workloads, &drivers),
        Table::Threads => tables::threads(&workloads, last),
        Table::Span => tables::span(&workloads, last),
        Table::Cache => tables::cache(&workloads, last),
        Table::Growth => tables::growth(last),
    })
}
