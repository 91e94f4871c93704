"""The half of planted-faults that measures grouping, reduction and bisection. Each fault gets one processor."""

import json
import os
import shlex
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

AGENT = Path(__file__).resolve().parent.parent / "harness/cupping/tests/cupping/Miscompiler.java"
# While the optimization before the dot is on, the agent has one instruction executed as another.
AGENT_FAULTS = [
    "DoEscapeAnalysis.i2b-as-i2s",
    "EliminateLocks.fcmpg-as-fcmpl",
    "OptimizeFill.lshr-as-lushr",
    "RangeCheckElimination.lrem-as-ldiv",
    "SplitIfBlocks.ishr-as-iushr",
    "UseSuperWord.dmul-as-dadd",
]


class Subject:
    """The JVM with the faults: unless a subclass says otherwise, the ijen inside cupping."""

    def __init__(self, cupping: Path) -> None:
        self.cupping = cupping

    def options(self, faults: str) -> list[str]:
        return []

    def switch(self, place: str, summary: Any) -> str | None:
        """What bisection should name for a fault in `place`, if that can be switched off."""
        return place if f"pass.{place}" in summary["coverage"] else None

    def run(self, faults: str, *arguments: str | Path) -> float:
        """Returns the CPU time of cupping and its children."""
        environment = os.environ | {"IJEN_FAULTS": faults}
        with subprocess.Popen([self.cupping, *arguments], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
            errors = child.stderr.read() if child.stderr else b""
            _, status, usage = os.wait4(child.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            print(f"{faults}: {errors.decode(errors='replace').strip()}", file=sys.stderr)
        return usage.ru_utime + usage.ru_stime


class HotSpot(Subject):
    """The JDK's own java, through --target-java."""

    def __init__(self, cupping: Path, scratch: Path) -> None:
        super().__init__(cupping)
        version = subprocess.run([cupping, "ijen", "--version"], capture_output=True, text=True, check=True).stdout
        self.bin, self.agent = Path(version.splitlines()[-1].split(" at ", 1)[1]) / "bin", scratch / "agent.jar"
        (scratch / "manifest").write_text(f"Premain-Class: {AGENT.stem}\n")
        subprocess.run([self.bin / "javac", "-d", scratch / "agent", AGENT], check=True)
        subprocess.run([self.bin / "jar", "cfm", self.agent, scratch / "manifest", "-C", scratch / "agent", "."], check=True)

    def options(self, faults: str) -> list[str]:
        parts = (fault.split(".") for fault in faults.split(","))
        argument = ",".join(f"{what.upper().replace('-AS-', ':')}:{place}" for place, what in parts)
        flags = shlex.join(["-XX:TieredStopAtLevel=1", f"-javaagent:{self.agent}={argument}"])
        return ["--target-java", str(self.bin / "java"), "--modes", "tier4", "--mode-flags", f"tier4={flags}"]

    def switch(self, place: str, summary: Any) -> str | None:
        return f"-XX:-{place}"


@dataclass
class Triaged:
    fault: str
    groups: dict[str, int] = field(default_factory=dict)
    switch: str | None = None
    lines: int = 0
    seconds: float = 0
    cpu_seconds: float = 0
    blamed: str | None = None

    @property
    def place(self) -> str:
        return self.fault.split(".")[0]

    def __str__(self) -> str:
        if not self.groups:
            return f"{self.fault:<44} not found"
        verdict = " (wrong)" if self.switch and self.blamed != self.switch else ""
        groups = "".join(f"\n{count:>8} x {signature}" for signature, count in self.groups.items())
        cost = f"{self.seconds:4.1f} s ({self.cpu_seconds:4.1f} s of CPU with bisection)"
        return f"{self.fault:<44} {self.lines:4} lines in {cost}, pass {self.blamed or '-'}{verdict}{groups}"


def read(path: Path) -> Any:
    return json.loads(path.read_text())


def heads(summary: Any) -> list[Any]:
    """One finding for each group."""
    return [finding for finding in summary["findings"] if "duplicate_of" not in finding]


def triage(subject: Subject, fault: str, out: Path, extent: list[str]) -> Triaged:
    # Given a number of cases, the figures must not depend on the machine's load.
    patience = 600 if "--cases" in extent else 30
    subject.run(fault, *FUZZ, *subject.options(fault), "-j1", "--seed", "1", *extent, "--out", out)
    if not read(out / "summary.json")["findings"]:
        out = out / "longer"
        subject.run(fault, *FUZZ, *subject.options(fault), "-j1", "--seed", "2", "--time", f"{patience}s", "--max-findings", "1", "--out", out)
    summary = read(out / "summary.json")
    findings = sorted(heads(summary), key=lambda finding: -finding["count"])
    result = Triaged(fault, {finding["signature"]: finding["count"] for finding in findings})
    result.switch = subject.switch(result.place, summary)
    if findings:
        folder = out / findings[0]["path"]
        result.cpu_seconds = subject.run(fault, "reduce", folder, "--time", f"{patience}s", "--timeout", "1s")
        finding = read(folder / "finding.json")
        reduction = finding["reduction"] or {"lines": finding["original_lines"], "seconds": patience}
        result.lines, result.seconds = reduction["lines"], reduction["seconds"]
        result.blamed = ((finding["blame"] or {}).get("pass") or {}).get("name")
    return result


def told_apart(subject: Subject, faults: list[str], out: Path) -> int:
    """How many faults, planted together, have a group whose case gives its signature with that fault and no other."""
    together = ",".join(faults)
    subject.run(together, *FUZZ, *subject.options(together), "--seed", "1", "--cases", "100", "--out", out / "all")
    groups = {str(out / "all" / f["path"] / "original"): f["signature"] for f in heads(read(out / "all/summary.json"))}
    owners: dict[str, list[str]] = {signature: [] for signature in groups.values()}
    for fault in faults:
        subject.run(fault, "check", *groups, *subject.options(fault), "--no-reduce", "--timeout", "1s", "--out", out / fault)
        for entry in read(out / fault / "summary.json")["findings"]:
            signature = entry["signature"].removesuffix(" with original")
            if any(groups[case] == signature for case in read(out / fault / entry["path"] / "finding.json")["cases"]):
                owners[signature].append(fault)
    for signature, behind in owners.items():
        print(f"    {signature}: {', '.join(behind) or 'several together'}")
    return sum([fault] in owners.values() for fault in faults)


def measure(subject: Subject, faults: list[str], out: Path, extent: list[str]) -> int:
    found: list[Triaged] = []
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for result in pool.map(lambda fault: triage(subject, fault, out / fault, extent), faults):
            print(result, flush=True)
            found += [result] if result.groups else []
    if not found:
        return 1
    lines, seconds = statistics.median(r.lines for r in found), statistics.median(r.seconds for r in found)
    right = [result.blamed == result.switch for result in found if result.switch]
    groups = [len(result.groups) for result in found]
    print(f"\n{len(found)} of {len(faults)} found")
    print(f"reduced to a median of {lines:g} lines in a median of {seconds:.1f} s")
    print(f"a median of {statistics.median(r.cpu_seconds for r in found):.1f} s of CPU, with start-up and bisection")
    print(f"the right pass for {sum(right)} of {len(right)}")
    print(f"at most 3 groups for {sum(count <= 3 for count in groups)} of {len(groups)}; the most is {max(groups)}")

    # Faults that are seldom hit would need a longer run, and those of one place share a signature.
    frequent = sorted(found, key=lambda result: sum(result.groups.values()))
    together = list({result.place: result.fault for result in frequent}.values())
    together = sorted(together, key=[result.fault for result in frequent].index)[-AT_ONCE:]
    met = lines <= 20 and seconds <= 15 and sum(right) >= 0.9 * len(right) and max(groups) <= 3
    if len(together) < AT_ONCE:
        return int(not met)
    print(f"planted together: {', '.join(together)}", flush=True)
    apart = told_apart(subject, together, out / "together")
    print(f"{apart} of {len(together)} told apart")
    return int(not (met and apart == len(together)))
