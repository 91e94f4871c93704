# Shared by the checks that run whole programs on ijen and on java. Sets $root, $ijen, $jdk and a scratch folder $work.
# IJEN names the binary to test; without it the release build is made and used.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [[ -z ${IJEN:-} ]]; then
    cargo build --release --quiet --manifest-path "$root/Cargo.toml" -p ijen
fi
ijen=$(realpath "${IJEN:-$root/target/release/ijen}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LC_ALL=C.UTF-8 XDG_CACHE_HOME=$work/caches
jdk=$("$ijen" --version | sed -n 's/^Class library: JDK [^ ]* at //p')
