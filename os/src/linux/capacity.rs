//! How much memory the machine has, or the container if that has less.

use super::pages::page_size;
use std::fs;
use std::path::{Path, PathBuf};

/// The names that one version of control groups gives to its memory figures.
struct Version {
    hierarchy: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// The lines of `memory.stat` that count cached files, which the system drops when it needs the room.
    cached: [&'static str; 2],
}

const VERSION_1: Version = Version {
    hierarchy: "memory",
    limit: "memory.limit_in_bytes",
    usage: "memory.usage_in_bytes",
    cached: ["total_active_file", "total_inactive_file"],
};
const VERSION_2: Version =
    Version { hierarchy: "", limit: "memory.max", usage: "memory.current", cached: ["active_file", "inactive_file"] };

struct ControlGroup {
    directory: PathBuf,
    version: &'static Version,
}

/// In bytes.
pub fn total_memory() -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    let installed = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as u64 * page_size() as u64;
    own_groups().iter().filter_map(ControlGroup::limit).fold(installed, u64::min)
}

/// The bytes that this process could still take, if the system tells.
pub fn available_memory() -> Option<u64> {
    let report = fs::read_to_string("/proc/meminfo").unwrap_or_default();
    let on_machine = figure(&report, "MemAvailable:").map(|kibibytes| kibibytes << 10);
    own_groups().iter().filter_map(ControlGroup::available).chain(on_machine).min()
}

/// The number after `name`, in a report that has one figure to a line.
fn figure(report: &str, name: &str) -> Option<u64> {
    let line = report.lines().find(|line| line.split_whitespace().next() == Some(name))?;
    line.split_whitespace().nth(1)?.parse().ok()
}

fn own_groups() -> Vec<ControlGroup> {
    groups(Path::new("/sys/fs/cgroup"), &fs::read_to_string("/proc/self/cgroup").unwrap_or_default())
}

/// The groups that `membership` lists for memory, and their ancestors, whose limits apply too.
fn groups(mount: &Path, membership: &str) -> Vec<ControlGroup> {
    let mut groups = Vec::new();
    for (controllers, path) in membership.lines().filter_map(|line| line.split_once(':')?.1.split_once(":/")) {
        let version = match controllers {
            "" => &VERSION_2,
            _ if controllers.split(',').any(|controller| controller == "memory") => &VERSION_1,
            _ => continue,
        };
        let group = |path| ControlGroup { directory: mount.join(version.hierarchy).join(path), version };
        groups.extend(Path::new(path).ancestors().map(group));
    }
    groups
}

impl ControlGroup {
    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.directory.join(file)).unwrap_or_default()
    }

    fn limit(&self) -> Option<u64> {
        self.read(self.version.limit).trim().parse().ok()
    }

    fn available(&self) -> Option<u64> {
        let limit = self.limit()?;
        let usage: u64 = self.read(self.version.usage).trim().parse().ok()?;
        let statistics = self.read("memory.stat");
        let cached: u64 = self.version.cached.iter().filter_map(|name| figure(&statistics, name)).sum();
        Some(limit.saturating_sub(usage.saturating_sub(cached)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_ancestor_counts_and_its_cached_files_do_not() {
        let mount = std::env::temp_dir().join(format!("scoria-cgroup-{}", std::process::id()));
        for (file, text) in [
            ("outer/memory.max", "3000\n"),
            ("outer/memory.current", "2900\n"),
            ("outer/memory.stat", "anon 2400\nfile 500\ninactive_file 300\nactive_file 100\n"),
            ("outer/inner/memory.max", "1000\n"),
            ("outer/inner/memory.current", "200\n"),
            ("outer/free/memory.max", "max\n"),
            ("memory/memory.limit_in_bytes", "2000\n"),
            ("memory/memory.usage_in_bytes", "1500\n"),
            ("memory/memory.stat", "inactive_file 7\ntotal_inactive_file 250\n"),
        ] {
            fs::create_dir_all(mount.join(file).parent().unwrap()).unwrap();
            fs::write(mount.join(file), text).unwrap();
        }
        let memberships = ["0::/outer/inner\n", "0::/outer/free\n", "0::/\n", "5:cpu:/x\n4:blkio,memory:/hidden\n"];
        let least = |of: fn(&ControlGroup) -> Option<u64>| {
            memberships.map(|membership| groups(&mount, membership).iter().filter_map(of).min())
        };
        let limits = least(ControlGroup::limit);
        let available = least(ControlGroup::available);
        fs::remove_dir_all(mount).unwrap();
        assert_eq!(limits, [Some(1000), Some(3000), None, Some(2000)]);
        assert_eq!(available, [Some(500), Some(500), None, Some(750)]);
    }
}
