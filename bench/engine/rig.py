"""The rules, the captures and the stopwatch that every section of the benchmark shares."""

import json
import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

THREAD = re.compile(r"busy for ([\d.]+) s, ([\d.]+) s of it serial")
SUMMARY = re.compile(r"in ([\d,]+) packets? \(.*, ([\d,]+) flows?\) in ([\d.]+) s")


@dataclass(frozen=True)
class Trial:
    capture: Path
    flags: Sequence[str] = ()
    threads: int = 1
    rules: Path | None = None


@dataclass(frozen=True)
class Result:
    seconds: float
    megabits: float
    packets: int
    flows: int
    peak_mb: float
    serial_share: float

    @property
    def speed(self) -> float:
        return self.megabits / self.seconds


@dataclass
class Rig:
    minke: Path
    shared: Path
    work: Path
    runs: int

    @cached_property
    def rule_lines(self) -> list[bytes]:
        files = sorted((self.shared / "rules" / "et-open").glob("*.rules"))
        return [line for path in files for line in path.read_bytes().splitlines(True) if line.startswith(b"alert")]

    def rules(self, count: int | None = None) -> Path:
        """ET Open, or so many of its rules, evenly spread."""
        lines, total = self.rule_lines, len(self.rule_lines)
        path = self.work / f"et-{count}.rules"
        path.write_bytes(b"".join(lines[nth * total // count] for nth in range(count)) if count else b"".join(lines))
        return path

    def trace(self, name: str, megabytes: int, gap_microseconds: int = 5) -> Path:
        """One of the race's kinds of capture. Those of the race's own sizes are shared with it."""
        suffix = "" if gap_microseconds == 5 else f"-gap{gap_microseconds}"
        path = Path(tempfile.gettempdir(), "race-traces", f"traffic-{name}-{megabytes}{suffix}.pcap")
        if not path.exists():
            traffic, partial = self.shared / "traffic", path.with_suffix(".partial")
            kinds = {"small": ["small"], "elephant": ["elephant", str(traffic / "web")]}
            source = kinds.get(name, ["replay", str(traffic / name)])
            size = ["--mb", str(megabytes), "--gap", str(gap_microseconds)]
            path.parent.mkdir(exist_ok=True)
            output([str(self.shared / "bin" / "mktrace"), *source, str(partial), *size])
            partial.rename(path)
        return path

    def load(self, size: int, packets: int, flows: int = 1000, matching: int = 0) -> Path:
        path = self.work / f"load-{size}-{packets}-{flows}-{matching}.pcap"
        shape = ["--size", size, "--packets", packets, "--flows", flows, "--matching", matching]
        output([str(word) for word in (self.minke, "generate", "load", self.rules(), "-w", path, *shape)])
        return path

    def race(self, *flags: str | Path, runs: int | None = None) -> dict[str, dict[str, float]]:
        command = [self.shared / "bin" / "race", "--engine", self.minke, "--json", "--runs", runs or self.runs, *flags]
        rows: dict[str, dict[str, float]] = json.loads(output([str(word) for word in command]))
        return rows

    def time(self, trials: Sequence[Trial]) -> list[Result]:
        """Runs the trials in turn, several times over, and gives the median run of each."""
        for capture in {trial.capture for trial in trials}:
            subprocess.run(["cat", capture], stdout=subprocess.DEVNULL, check=True)
        rules = self.rules()
        rounds = [[self.run(trial, trial.rules or rules) for trial in trials] for _ in range(self.runs)]
        return [median(results) for results in zip(*rounds, strict=True)]

    def run(self, trial: Trial, rules: Path) -> Result:
        cpus = sorted(os.sched_getaffinity(0))[: trial.threads]
        with tempfile.TemporaryDirectory() as logs, tempfile.TemporaryFile() as errors:
            command: list[str | Path] = [
                self.minke,
                "-c",
                self.shared / "bin" / "race.yaml",
                "-S",
                rules,
                "-k",
                "none",
                "-v",
            ]
            command += ["-r", trial.capture, "-l", logs, "--threads", str(trial.threads), *trial.flags]
            child = subprocess.Popen(command, stderr=errors, preexec_fn=lambda: os.sched_setaffinity(0, cpus))
            _, status, usage = os.wait4(child.pid, 0)
            errors.seek(0)
            text = errors.read().decode(errors="replace")
        summary = SUMMARY.search(text)
        if status or not summary:
            raise SystemExit(f"minke failed on {trial.capture}:\n{text[-2000:]}")
        busy, serial = (sum(map(float, column)) for column in zip(*THREAD.findall(text), strict=True))
        packets, flows = (int(number.replace(",", "")) for number in summary.group(1, 2))
        megabits = trial.capture.stat().st_size * 8e-6
        return Result(float(summary[3]), megabits, packets, flows, usage.ru_maxrss / 1024, serial / busy)


def median(results: Sequence[Result]) -> Result:
    seconds = statistics.median_low(result.seconds for result in results)
    return next(result for result in results if result.seconds == seconds)


def output(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command[0]} failed:\n{done.stderr[-2000:]}")
    return done.stdout
