"""What recording costs in time, memory, losses and bytes."""

import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from measure import (
    COMPILE, INTERPRET, WORKLOADS, cost_of, cpu_seconds_until_exit, on_two_cores, sample_count,
    start_timing_bpf,
)


@dataclass
class Overhead:
    seconds: float
    bpf_seconds: float
    recorder_seconds: float
    megabytes: float
    said: str

    @property
    def share(self) -> float:
        return (self.bpf_seconds + self.recorder_seconds) / self.seconds


def lost_samples(said: str) -> int:
    return sum(map(int, re.findall(r"Lost (\d+)", said)))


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


def overhead(plumb: str, name: str, workload: list[str], set_up_seconds: float,
             count: int = 9) -> None:
    runs = sorted((overhead_of(plumb, workload) for _ in range(count)), key=lambda run: run.share)
    middle = runs[len(runs) // 2]
    bpf, recorder = middle.bpf_seconds / middle.seconds, middle.recorder_seconds / middle.seconds
    lost = sum(lost_samples(run.said) for run in runs)
    print(
        f"  {name}: {middle.share:.2%} of one core for {middle.seconds:.1f} s"
        f" (BPF {bpf:.2%}, recorder {recorder:.2%}),"
        f" or {middle.share - set_up_seconds / middle.seconds:.2%} without the set-up;\n"
        f"    from {runs[0].share:.2%} to {runs[-1].share:.2%} in {len(runs)} runs,"
        f" {middle.megabytes:.0f} MB resident, {lost} lost,"
        f" {re.findall(r'([0-9.]+%) of stacks', middle.said)[0]} whole"
    )


def slowdown(plumb: str, name: str, workload: list[str]) -> None:
    """The workload prints its own CPU time last, which takes in the interrupts."""
    def seconds(*recorder: str) -> float:
        return float(subprocess.run([*recorder, *workload], capture_output=True, text=True,
                                    check=True).stdout.split()[-1])

    perf_record = ["perf", "record", "-g", "--no-bpf-event", "-o", "perf.data"]
    ratios = []
    for _ in range(9):
        alone = seconds()
        ratios.append((seconds(plumb, "record", "-g") / alone, seconds(*perf_record) / alone))
    ours, perf = (median(column) - 1 for column in zip(*ratios))
    print(f"  {name}: {ours:.1%}, and {perf:.1%} under perf")


def slowdowns(plumb: str) -> None:
    subprocess.run(["gcc", "-O2", "-o", "awkward", WORKLOADS / "awkward.c"], check=True)
    subprocess.run(["go", "build", "-o", "goroutines", WORKLOADS / "goroutines.go"], check=True)
    print("How much longer record -g makes a program take")
    slowdown(plumb, "Go", ["./goroutines", "plain", "1000"])
    slowdown(plumb, "a coroutine in the heap", ["./awkward", "coroutine", "100"])
    slowdown(plumb, "under a frame of 2 MiB", ["./awkward", "buffer", "100"])
    slowdown(plumb, "under 4,000 frames", ["./awkward", "deep", "100"])


def start_up(plumb: str) -> None:
    ours, perf = (cost_of([tool, "record", "-g", "-o", "perf.data", "true"], 3)
                  for tool in (plumb, "perf"))
    print(f"record -g true: {ours}, perf {perf}, {perf.times(ours)} times as fast")


def size(plumb: str) -> None:
    for flags in (["-g"], ["-g", "-z"]):
        cost_of([plumb, "record", *flags, "-o", "perf.data", *COMPILE])
        print(f"record {' '.join(flags)} of compile.cpp:"
              f" {os.path.getsize('perf.data') / sample_count(plumb):.0f} bytes a sample")


def endurance(plumb: str) -> None:
    command = [plumb, "record", "-g", "-e", "cpu-clock", "-F", "10000", "-o", "perf.data"]
    megabytes = []
    with subprocess.Popen([*command, *on_two_cores(60)], stderr=subprocess.PIPE,
                          text=True) as recorder:
        for _ in range(5):
            time.sleep(11)
            status = Path(f"/proc/{recorder.pid}/status").read_text()
            megabytes.append(int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) / 1024)
        said = recorder.communicate()[1]
    cause = ", with no ring full" if "no ring full" in said else ""
    print(f"record -g of two busy cores at 10 kHz for 60 s: {sample_count(plumb):,} samples,"
          f" {lost_samples(said)} lost{cause}; every 11 s it had",
          ", ".join(f"{each:.1f}" for each in megabytes), "MB")


def run(plumb: str) -> None:
    start_up(plumb)
    size(plumb)
    endurance(plumb)
    if os.geteuid() != 0:
        print("The cost of recording: skipped, as it needs root")
        return
    slowdowns(plumb)
    print("record -g at 999 Hz")
    timing = start_timing_bpf()
    set_up = min(overhead_of(plumb, ["true"]).recorder_seconds for _ in range(5))
    print(f"  set-up, once: {set_up * 1000:.0f} ms of CPU time")
    overhead(plumb, "compile.cpp", COMPILE, set_up)
    overhead(plumb, "interpret.py", [*INTERPRET, "12"], set_up)
    os.close(timing)
