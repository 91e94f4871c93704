//! The limits that Linux's control groups put on the process, in versions 1 and 2 and in a mix of both.
//!
//! A group is bound by the limits of all groups above it, so each limit is the least on the way up to the mount point.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

/// Where systems mount their hierarchies. A mount elsewhere may be a view of the host, and is only a second choice.
const USUAL_MOUNTS: &str = "/sys/fs/cgroup";

#[derive(Default)]
pub struct Cgroups {
    memory: Option<Group>,
    cpu: Option<Group>,
}

/// The process's group under one controller.
struct Group {
    is_version_2: bool,
    mount_point: PathBuf,
    /// At or below the mount point.
    folder: PathBuf,
    is_read_only: bool,
}

impl Cgroups {
    /// `root` is the root of the file system.
    pub fn find(root: &Path) -> Cgroups {
        let memberships = fs::read(root.join("proc/self/cgroup")).unwrap_or_default();
        let memberships = String::from_utf8_lossy(&memberships);
        let mut searches = ["memory", "cpu"].map(|controller| Search::new(controller, &memberships));
        // The kernel takes its time over each line, and a host of containers has thousands. So stop early.
        let mounts = File::open(root.join("proc/self/mountinfo")).map(|file| BufReader::with_capacity(1024, file));
        for line in mounts.into_iter().flat_map(|mounts| mounts.split(b'\n').map_while(Result::ok)) {
            if let Some(mount) = Mount::parse(&String::from_utf8_lossy(&line)) {
                searches.iter_mut().flatten().for_each(|search| search.consider(&mount, root));
            }
            if searches.iter().flatten().all(|search| search.is_settled) {
                break;
            }
        }
        let [memory, cpu] = searches.map(|search| search?.found);
        Cgroups { memory, cpu }
    }

    /// In bytes. Version 1 writes "no limit" as a huge number, which the caller has to tell from a real one.
    pub fn memory_limit(&self) -> Option<usize> {
        let group = self.memory.as_ref()?;
        let file = if group.is_version_2 { "memory.max" } else { "memory.limit_in_bytes" };
        group.least(|folder| read_number(&folder.join(file)))
    }

    /// The quota of CPU time in whole processors, rounded up. A cpuset shows in the affinity mask instead.
    pub fn processor_limit(&self) -> Option<usize> {
        let group = self.cpu.as_ref()?;
        group.least(|folder| {
            let (quota, period): (usize, usize) = if group.is_version_2 {
                let text = fs::read_to_string(folder.join("cpu.max")).ok()?;
                let (quota, period) = text.trim().split_once(' ')?;
                (quota.parse().ok()?, period.parse().ok()?)
            } else {
                (read_number(&folder.join("cpu.cfs_quota_us"))?, read_number(&folder.join("cpu.cfs_period_us"))?)
            };
            (quota > 0 && period > 0).then(|| quota.div_ceil(period))
        })
    }

    /// Container engines mount the hierarchies read-only, and hosts do not.
    pub fn are_read_only(&self) -> bool {
        let mut groups = self.memory.iter().chain(&self.cpu).peekable();
        groups.peek().is_some() && groups.all(|group| group.is_read_only)
    }
}

impl Group {
    fn least(&self, limit_of: impl Fn(&Path) -> Option<usize>) -> Option<usize> {
        self.folder.ancestors().take_while(|folder| folder.starts_with(&self.mount_point)).filter_map(limit_of).min()
    }
}

/// `None` for `max` and `-1`, which mean no limit.
fn read_number(file: &Path) -> Option<usize> {
    fs::read_to_string(file).ok()?.trim().parse().ok()
}

/// A line of `/proc/self/mountinfo` that is about a hierarchy.
struct Mount<'a> {
    /// The group that the mount point shows. In a container it is often the container's own.
    top_group: String,
    point: String,
    is_read_only: bool,
    /// Separated by commas, among other options. `None` in version 2.
    controllers: Option<&'a str>,
}

impl Mount<'_> {
    fn parse(line: &str) -> Option<Mount<'_>> {
        let (mount, file_system) = line.split_once(" - ")?;
        let controllers = match file_system.split_once(' ')? {
            ("cgroup2", _) => None,
            ("cgroup", source_and_options) => Some(source_and_options.rsplit(' ').next()?),
            _ => return None,
        };
        let mut fields = mount.split(' ').skip(3);
        let (top_group, point) = (unescape(fields.next()?), unescape(fields.next()?));
        Some(Mount { top_group, point, is_read_only: lists(fields.next()?, "ro"), controllers })
    }
}

fn unescape(path: &str) -> String {
    path.replace("\\040", " ").replace("\\011", "\t").replace("\\012", "\n").replace("\\134", "\\")
}

fn lists(list: &str, item: &str) -> bool {
    list.split(',').any(|listed| listed == item)
}

/// Looks for the mount through which the process sees its group under one controller.
struct Search<'a> {
    controller: &'a str,
    is_version_2: bool,
    group: &'a Path,
    found: Option<Group>,
    is_settled: bool,
}

impl<'a> Search<'a> {
    /// `memberships` has lines of `ID:CONTROLLERS:GROUP`. Version 2 names no controllers, and has all that are left.
    fn new(controller: &'a str, memberships: &'a str) -> Option<Search<'a>> {
        let entries = || memberships.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        let in_version_1 = entries().find(|(controllers, _)| lists(controllers, controller));
        let (_, group) = in_version_1.or_else(|| entries().find(|(controllers, _)| controllers.is_empty()))?;
        let is_version_2 = in_version_1.is_none();
        Some(Search { controller, is_version_2, group: Path::new(group), found: None, is_settled: false })
    }

    fn consider(&mut self, mount: &Mount, root: &Path) {
        let has_controller = mount.controllers.map_or(self.is_version_2, |list| lists(list, self.controller));
        let is_usual = mount.point.starts_with(USUAL_MOUNTS);
        if self.is_settled || !has_controller || self.found.is_some() && !is_usual {
            return;
        }
        // A group outside the mount or outside the namespace cannot be seen. The mount's own limits are the best guess.
        let below = self.group.strip_prefix(&mount.top_group).ok().filter(|below| !below.starts_with(".."));
        let mount_point = root.join(mount.point.trim_start_matches('/'));
        let folder = below.map_or_else(|| mount_point.clone(), |below| mount_point.join(below));
        self.found =
            Some(Group { is_version_2: self.is_version_2, mount_point, folder, is_read_only: mount.is_read_only });
        self.is_settled = is_usual && below.is_some();
    }
}

#[cfg(test)]
mod tests;
