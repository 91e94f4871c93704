//! What `/proc` says about a running process and its descendants. Any of them may end while they are listed.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::Pid;

/// The unit of the times in a `stat` file.
const TICK: Duration = Duration::from_millis(10);

fn tasks(process: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(process.join("task")).into_iter().flatten().flatten().map(|task| task.path())
}

/// The folders of a process and of its descendants, each before its children.
fn family(number: &str) -> Vec<PathBuf> {
    let process = Path::new("/proc").join(number);
    let children: String = tasks(&process).filter_map(|task| fs::read_to_string(task.join("children")).ok()).collect();
    [process].into_iter().chain(children.split_whitespace().flat_map(family)).collect()
}

/// In ticks: user time, system time, and the same for the children that have been waited for.
fn times(folder: &Path) -> Vec<u32> {
    let stat = fs::read_to_string(folder.join("stat")).unwrap_or_default();
    // The name in parentheses may hold spaces. The times start at the twelfth field after it.
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    fields.skip(11).take(4).filter_map(|field| field.parse().ok()).collect()
}

pub fn cpu_time(root: Pid) -> Duration {
    TICK * family(&root.to_string()).iter().flat_map(|process| times(process)).sum::<u32>()
}

/// The thread with the most user time. It may be a descendant's, since the process may be a wrapper.
pub fn busiest_thread(root: Pid) -> Option<Pid> {
    let threads = family(&root.to_string()).into_iter().flat_map(|process| tasks(&process));
    let busiest = threads.max_by_key(|thread| times(thread).first().copied())?;
    Pid::from_raw(busiest.file_name()?.to_str()?.parse().ok()?)
}
