"""The half of planted-faults that measures grouping, reduction and bisection. Each fault gets one processor."""

import json
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

AT_ONCE = 5
# A fault that hangs would take the default time-out five times over for each case.
FUZZ = ["fuzz", "--no-reduce", "--timeout", "1s"]


@dataclass
class Triaged:
    fault: str
    groups: dict[str, int] = field(default_factory=dict)
    in_pass: bool = False
    lines: int = 0
    seconds: float = 0
    blamed: str | None = None

    @property
    def place(self) -> str:
        return self.fault.split(".")[0]

    def __str__(self) -> str:
        if not self.groups:
            return f"{self.fault:<44} not found"
        verdict = " (wrong)" if self.in_pass and self.blamed != self.place else ""
        groups = "".join(f"\n{count:>8} x {signature}" for signature, count in self.groups.items())
        return f"{self.fault:<44} {self.lines:4} lines in {self.seconds:4.1f} s, pass {self.blamed or '-'}{verdict}{groups}"


def run(cupping: Path, faults: str, *arguments: str | Path) -> None:
    done = subprocess.run([cupping, *arguments], env=os.environ | {"IJEN_FAULTS": faults}, capture_output=True, text=True)
    if done.returncode > 1:
        print(f"{faults}: {done.stderr.strip()}", file=sys.stderr)


def read(path: Path) -> Any:
    return json.loads(path.read_text())


def triage(cupping: Path, fault: str, out: Path, extent: list[str]) -> Triaged:
    # Given a number of cases, the figures must not depend on the machine's load.
    patience = 600 if "--cases" in extent else 30
    run(cupping, fault, *FUZZ, "-j1", "--seed", "1", *extent, "--out", out)
    if not read(out / "summary.json")["findings"]:
        run(cupping, fault, *FUZZ, "-j1", "--seed", "2", "--time", f"{patience}s", "--max-findings", "1", "--out", out)
    summary = read(out / "summary.json")
    findings = sorted(summary["findings"], key=lambda finding: -finding["count"])
    result = Triaged(fault, {finding["signature"]: finding["count"] for finding in findings})
    result.in_pass = f"pass.{result.place}" in summary["coverage"]
    if findings:
        folder = out / findings[0]["path"]
        run(cupping, fault, "reduce", folder, "--time", f"{patience}s", "--timeout", "1s")
        finding = read(folder / "finding.json")
        reduction = finding["reduction"] or {"lines": finding["original_lines"], "seconds": patience}
        result.lines, result.seconds = reduction["lines"], reduction["seconds"]
        result.blamed = ((finding["blame"] or {}).get("pass") or {}).get("name")
    return result


def told_apart(cupping: Path, faults: list[str], out: Path) -> int:
    """How many faults, planted together, have a group whose case gives its signature with that fault and no other."""
    run(cupping, ",".join(faults), *FUZZ, "--seed", "1", "--cases", "100", "--out", out / "all")
    groups = {str(out / "all" / f["path"] / "original"): f["signature"] for f in read(out / "all/summary.json")["findings"]}
    owners: dict[str, list[str]] = {signature: [] for signature in groups.values()}
    for fault in faults:
        run(cupping, fault, "check", *groups, "--no-reduce", "--timeout", "1s", "--out", out / fault)
        for entry in read(out / fault / "summary.json")["findings"]:
            signature = entry["signature"].removesuffix(" with original")
            if any(groups[case] == signature for case in read(out / fault / entry["path"] / "finding.json")["cases"]):
                owners[signature].append(fault)
    for signature, behind in owners.items():
        print(f"    {signature}: {', '.join(behind) or 'several together'}")
    return sum([fault] in owners.values() for fault in faults)


def measure(cupping: Path, faults: list[str], out: Path, extent: list[str]) -> int:
    found: list[Triaged] = []
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for result in pool.map(lambda fault: triage(cupping, fault, out / fault, extent), faults):
            print(result, flush=True)
            found += [result] if result.groups else []
    if not found:
        return 1
    lines, seconds = statistics.median(r.lines for r in found), statistics.median(r.seconds for r in found)
    right = [result.blamed == result.place for result in found if result.in_pass]
    groups = [len(result.groups) for result in found]
    print(f"\n{len(found)} of {len(faults)} found")
    print(f"reduced to a median of {lines:g} lines in a median of {seconds:.1f} s")
    print(f"the right pass for {sum(right)} of {len(right)}")
    print(f"at most 3 groups for {sum(count <= 3 for count in groups)} of {len(groups)}; the most is {max(groups)}")

    # Faults that are seldom hit would need a longer run, and those of one place share a signature.
    frequent = sorted(found, key=lambda result: sum(result.groups.values()))
    together = list({result.place: result.fault for result in frequent}.values())
    together = sorted(together, key=[result.fault for result in frequent].index)[-AT_ONCE:]
    print(f"planted together: {', '.join(together)}", flush=True)
    apart = told_apart(cupping, together, out / "together")
    print(f"{apart} of {len(together)} told apart")
    met = lines <= 20 and seconds <= 15 and sum(right) >= 0.9 * len(right) and max(groups) <= 3
    return int(not (met and apart == len(together)))
