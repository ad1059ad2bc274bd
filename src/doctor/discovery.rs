//! Retraces the loader's search for drivers.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::report::Report;
use crate::driver::{self, DISABLE_FILTER, DRIVER_LISTS, EXTRA_DRIVERS, MANIFEST, SELECT_FILTER};
use crate::register::searched_places;

pub fn check(report: &mut Report) {
    let list = DRIVER_LISTS.into_iter().find_map(|name| Some((name, value_of(name)?)));
    let places: Vec<_> = match &list {
        Some((_, list)) => env::split_paths(list).collect(),
        None => value_of(EXTRA_DRIVERS).iter().flat_map(env::split_paths).chain(searched_places()).collect(),
    };
    let manifests: Vec<_> = places.iter().flat_map(|place| manifests_in(place)).collect();
    manifests.iter().for_each(|manifest| check_manifest(report, manifest));

    let ours = manifests.iter().filter(|manifest| is_ours(manifest)).count();
    match (ours, list) {
        (0, Some((name, list))) => report_hidden(report, name, &list),
        (0, None) => report.note(
            "Scoria is not registered with the loader",
            "`scoria run PROGRAM` works without that. `scoria install` offers Scoria to every program.",
        ),
        (1, _) => {}
        _ => {
            report.note("Scoria is registered more than once", "Keep one of its manifests, or programs list it twice.")
        }
    }

    // A driver that is selected stays, whatever is disabled.
    match (value_of(SELECT_FILTER), value_of(DISABLE_FILTER)) {
        (Some(filter), _) if !matches(&filter, MANIFEST) => report_hidden(report, SELECT_FILTER, &filter),
        (None, Some(filter)) if matches(&filter, MANIFEST) => report_hidden(report, DISABLE_FILTER, &filter),
        _ => {}
    }
}

fn report_hidden(report: &mut Report, variable: &str, value: &str) {
    let advice = format!("Unset {variable}, or start programs with `scoria run PROGRAM`.");
    report.problem(format_args!("{variable}={value} hides Scoria"), advice);
}

fn value_of(variable: &str) -> Option<String> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}

fn is_ours(manifest: &Path) -> bool {
    manifest.ends_with(MANIFEST) || driver::is_scoria(manifest)
}

/// A place is a manifest, or a directory of them.
fn manifests_in(place: &Path) -> Vec<PathBuf> {
    let mut files = match fs::read_dir(place) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => vec![place.to_owned()],
    };
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    files.sort();
    files
}

fn check_manifest(report: &mut Report, manifest: &Path) {
    let finding = match driver::library_of(manifest) {
        Ok(library) if library.exists() || library.parent() == Some(Path::new("")) => {
            return report.good(format_args!("manifest: {}", manifest.display()));
        }
        Ok(library) => format!("stale manifest: {} names {}, which is gone", manifest.display(), library.display()),
        Err(error) => format!("{error:#}"),
    };
    if is_ours(manifest) {
        report
            .problem(finding, "Run `scoria install` to write it anew, or `scoria uninstall` (with --system for /etc).");
    } else {
        report.note(finding, "It is another driver's. Remove it, or install that driver again.");
    }
}

/// Whether a name matches one of the loader's filters: names with commas between them, and `*` at either end.
fn matches(filter: &str, name: &str) -> bool {
    filter.to_lowercase().split(',').any(|pattern| {
        let text = pattern.trim_matches('*');
        match (pattern.starts_with('*'), pattern.ends_with('*')) {
            (true, true) => name.contains(text),
            (true, false) => name.ends_with(text),
            (false, true) => name.starts_with(text),
            (false, false) => name == text || text == "~all~",
        }
    })
}
