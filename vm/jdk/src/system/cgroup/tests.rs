use std::fs;

use super::Cgroups;

const OTHER_MOUNT: &str = "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n";
const VERSION_2: &str = "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";
const UNLIMITED: &str = "9223372036854771712";

/// The memory limit, the processor limit and whether the mounts are read-only, on a mock of the file system.
fn limits(memberships: &str, mounts: &str, files: &[(&str, &str)]) -> (Option<usize>, Option<usize>, bool) {
    let root = tempfile::tempdir().unwrap();
    let mounts = format!("{OTHER_MOUNT}{mounts}");
    for (name, text) in [("proc/self/cgroup", memberships), ("proc/self/mountinfo", &mounts)].iter().chain(files) {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{text}\n")).unwrap();
    }
    let groups = Cgroups::find(root.path());
    (groups.memory_limit(), groups.processor_limit(), groups.are_read_only())
}

#[test]
fn a_service_is_bound_by_its_own_group_and_by_those_above() {
    let files = [
        ("sys/fs/cgroup/system.slice/memory.max", "536870912"),
        ("sys/fs/cgroup/system.slice/cpu.max", "800000 100000"),
        ("sys/fs/cgroup/system.slice/app.service/memory.max", "1073741824"),
        ("sys/fs/cgroup/system.slice/app.service/cpu.max", "150000 100000"),
        ("sys/fs/cgroup/system.slice/app.service/worker/memory.max", "max"),
        ("sys/fs/cgroup/system.slice/app.service/worker/cpu.max", "max 100000"),
        ("sys/fs/cgroup/system.slice/other.service/memory.max", "4096"),
        ("sys/fs/memory.max", "4096"),
    ];
    assert_eq!(limits("0::/system.slice/app.service/worker", VERSION_2, &files), (Some(512 << 20), Some(2), false));
}

#[test]
fn a_container_with_a_namespace_sees_its_group_as_the_root() {
    let files = [("sys/fs/cgroup/memory.max", "268435456"), ("sys/fs/cgroup/cpu.max", "10000 100000")];
    let mounts = VERSION_2.replace("rw,nosuid", "ro,nosuid");
    assert_eq!(limits("0::/", &mounts, &files), (Some(256 << 20), Some(1), true));
    assert_eq!(limits("0::/../elsewhere", &mounts, &files), (Some(256 << 20), Some(1), true));
}

#[test]
fn version_1_has_a_hierarchy_for_each_controller() {
    let mounts = "31 22 0:27 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n\
        32 22 0:28 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n\
        33 22 0:29 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n\
        34 22 0:30 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory";
    let files = [
        ("sys/fs/cgroup/memory/memory.limit_in_bytes", UNLIMITED),
        ("sys/fs/cgroup/memory/a:b/memory.limit_in_bytes", "536870912"),
        ("sys/fs/cgroup/memory/a:b/c/memory.limit_in_bytes", UNLIMITED),
        ("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1"),
        ("sys/fs/cgroup/cpu,cpuacct/d/cpu.cfs_quota_us", "150000"),
        ("sys/fs/cgroup/cpu,cpuacct/d/cpu.cfs_period_us", "50000"),
    ];
    let memberships = "5:cpuset:/\n4:memory:/a:b/c\n3:cpu,cpuacct:/d\n0::/";
    assert_eq!(limits(memberships, mounts, &files), (Some(512 << 20), Some(3), false));
}

#[test]
fn a_container_without_a_namespace_has_its_group_mounted() {
    let mounts = "33 22 0:30 / /host/memory ro - cgroup cgroup rw,memory\n\
        34 22 0:30 /engine/my\\040box /sys/fs/cgroup/memory ro master:5 - cgroup cgroup rw,memory";
    let files = [
        ("sys/fs/cgroup/memory/memory.limit_in_bytes", "536870912"),
        ("sys/fs/cgroup/memory/inner/memory.limit_in_bytes", "268435456"),
    ];
    assert_eq!(limits("4:memory:/engine/my box", mounts, &files), (Some(512 << 20), None, true));
    assert_eq!(limits("4:memory:/engine/my box/inner", mounts, &files), (Some(256 << 20), None, true));
}

#[test]
fn the_versions_mix_and_may_be_mounted_anywhere() {
    let mounts = "31 22 0:27 / /groups/two rw - cgroup2 none rw\n33 22 0:29 / /groups/one rw - cgroup none rw,cpu";
    let files = [
        ("groups/two/a/memory.max", "536870912"),
        ("groups/one/b/cpu.cfs_quota_us", "400000"),
        ("groups/one/b/cpu.cfs_period_us", "100000"),
    ];
    assert_eq!(limits("1:cpu:/b\n0::/a", mounts, &files), (Some(512 << 20), Some(4), false));
}

#[test]
fn what_is_missing_or_malformed_is_no_limit() {
    assert_eq!(limits("", "", &[]), (None, None, false));
    let files = [("sys/fs/cgroup/memory.max", "lots"), ("sys/fs/cgroup/cpu.max", "100000 0")];
    assert_eq!(limits("0::/", VERSION_2, &files), (None, None, false));
}
