"""run.py PLUMB: compares plumb with perf in one run. docs/performance.md explains the figures."""

import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import views
from measure import (
    COMPILE, INTERPRET, WORKLOADS, cost_of, cpu_seconds_until_exit, sample_count,
    start_timing_bpf,
)

WANTED_SAMPLES = 20_000
FREQUENCY = 4999
CALLS = 1_000_000


def compare(title: str, plumb: str, arguments: list[str], perf_runs: int = 1) -> None:
    ours, theirs = cost_of([plumb, *arguments], runs=5), cost_of(["perf", *arguments], perf_runs)
    print(
        f"  {title}: {theirs.seconds / ours.seconds:.0f} times perf"
        f" ({ours.seconds:.2f} s and {ours.peak_megabytes:.0f} MB resident,"
        f" against {theirs.seconds:.2f} s and {theirs.peak_megabytes:.0f} MB)"
    )


def reading(plumb: str) -> None:
    seconds_a_round = cost_of([*INTERPRET, "3"]).seconds / 3
    rounds = max(1, round(WANTED_SAMPLES / FREQUENCY / seconds_a_round))
    cost_of(["perf", "record", "-e", "cpu-clock", "-F", str(FREQUENCY), "-m", "1024",
             "--call-graph", "dwarf,32768", "-o", "perf.data", *INTERPRET, str(rounds)])
    megabytes = os.path.getsize("perf.data") / 1e6
    print(f"{sample_count(plumb)} raw samples of interpret.py, {megabytes:.0f} MB")
    compare("report", plumb, ["report", "--stdio", "--inline", "-i", "perf.data"])
    compare("script", plumb, ["script", "--inline", "-i", "perf.data"])


@dataclass
class Overhead:
    seconds: float
    bpf_seconds: float
    recorder_seconds: float
    megabytes: float
    said: str


def overhead_of(plumb: str, workload: list[str]) -> Overhead:
    # The counters go when the recorder does, so its command reads them last thing.
    script = '"$@"; cat /proc/$PPID/fdinfo/* /proc/$PPID/status >counters 2>&1; true'
    command = [plumb, "record", "-g", "-e", "cpu-clock", "-F", "999", "sh", "-c", script, "sh"]
    start = time.perf_counter()
    with subprocess.Popen([*command, *workload], stderr=subprocess.PIPE, text=True) as recorder:
        recorder_seconds = cpu_seconds_until_exit(recorder.pid)
        seconds = time.perf_counter() - start
        said = recorder.communicate()[1]
    counters = Path("counters").read_text()
    bpf_seconds = sum(map(int, re.findall(r"run_time_ns:\s+(\d+)", counters))) / 1e9
    megabytes = int(re.findall(r"VmHWM:\s+(\d+)", counters)[0]) / 1024
    return Overhead(seconds, bpf_seconds, recorder_seconds, megabytes, said)


def recording(plumb: str, name: str, workload: list[str], set_up_seconds: float) -> None:
    runs = [overhead_of(plumb, workload) for _ in range(3)]
    runs.sort(key=lambda run: (run.bpf_seconds + run.recorder_seconds) / run.seconds)
    middle = runs[1]
    bpf, recorder = middle.bpf_seconds / middle.seconds, middle.recorder_seconds / middle.seconds
    lost = sum(int(count) for run in runs for count in re.findall(r"Lost (\d+)", run.said))
    print(
        f"  {name}: {bpf + recorder:.2%} of one core for {middle.seconds:.1f} s"
        f" (BPF {bpf:.2%}, recorder {recorder:.2%}),"
        f" or {bpf + recorder - set_up_seconds / middle.seconds:.2%} without the set-up;\n"
        f"    {middle.megabytes:.0f} MB resident, {lost} lost,"
        f" {re.findall(r'([0-9.]+%) of stacks', middle.said)[0]} whole,"
        f" {os.path.getsize('perf.data') / sample_count(plumb):.0f} bytes a sample"
    )


def seconds_a_call(tracer: list[str], calls: int) -> float:
    """As the traced program itself measures it."""
    command = [*tracer, "./traced", "copy", str(calls)]
    return float(subprocess.check_output(command, stderr=subprocess.DEVNULL)) / calls


def tracing(plumb: str) -> None:
    subprocess.check_call(["gcc", "-O2", "-pthread", str(WORKLOADS / "traced.c"), "-o", "traced"])
    tracers: dict[str, tuple[list[str], int]] = {
        "untraced": ([], CALLS),
        "plumb trace": ([plumb, "trace", "-o", "calls"], CALLS),
        "perf trace": (["perf", "trace", "-o", "calls"], CALLS),
        "strace -f": (["strace", "-f", "-o", "calls"], CALLS // 40),
    }
    times: dict[str, list[float]] = {name: [] for name in tracers}
    shown: dict[str, list[float]] = {name: [] for name in tracers}
    for _ in range(7):
        for name, (tracer, calls) in tracers.items():
            Path("calls").write_bytes(b"")
            times[name].append(seconds_a_call(tracer, calls))
            shown[name].append(min(1, Path("calls").read_bytes().count(b"write(") * 2 / calls))
    for name, (tracer, _) in tracers.items():
        print(f"  {name}: {median(times[name]) * 1e6:.2f} us a call,"
              f" {median(times[name]) / median(times['untraced']):.1f} times as long"
              + (f", {median(shown[name]):.0%} of calls shown" if tracer else ""))


def main(plumb: str) -> None:
    reading(plumb)
    print("The flame graph's page")
    views.page(plumb)
    print("The terminal browser")
    views.browser(plumb)
    print("Starting and stopping")
    compare("record -g true", plumb, ["record", "-g", "-o", "perf.data", "true"], perf_runs=3)
    if os.geteuid() != 0:
        print("Tracing, and the cost of recording: skipped, as they need root")
        return
    print("Tracing a program that only reads and writes single bytes")
    tracing(plumb)
    print("record -g at 999 Hz")
    timing = start_timing_bpf()
    set_up = min(overhead_of(plumb, ["true"]).recorder_seconds for _ in range(5))
    print(f"  set-up, once: {set_up * 1000:.0f} ms of CPU time")
    recording(plumb, "compile.cpp", COMPILE, set_up)
    recording(plumb, "interpret.py", [*INTERPRET, "12"], set_up)
    os.close(timing)


if __name__ == "__main__":
    program = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["HOME"] = scratch
        main(program)
