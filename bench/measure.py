"""Ways to measure a command."""

import ctypes
import os
import platform
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parent.parent / "tests/workloads"
INTERPRET = ["python3-dbg", str(WORKLOADS / "interpret.py")]
COMPILE = ["clang++", "-std=c++17", "-O2", "-c", str(WORKLOADS / "compile.cpp"), "-o", os.devnull]


@dataclass(order=True)
class Cost:
    seconds: float
    peak_megabytes: float
    was_stopped: bool

    def __str__(self) -> str:
        more = "stopped at " if self.was_stopped else ""
        return f"{more}{self.seconds:.2f} s and {self.peak_megabytes:.0f} MB"

    def times(self, other: "Cost") -> str:
        return f"{'over ' if self.was_stopped else ''}{self.seconds / other.seconds:.1f}"


def cost_of_one_run(command: list[str], patience: int) -> Cost:
    # A child of this process would start with its peak of memory.
    measured = ["time", "-q", "-f", "%M", "-o", "peak"]
    limited = ["timeout", "--foreground", "-s", "KILL", str(patience)] if patience else []
    with open("output", "wb") as output:
        start = time.perf_counter()
        done = subprocess.run([*measured, *limited, *command], stdin=subprocess.DEVNULL,
                              stdout=output, stderr=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
    was_stopped = 0 < patience <= seconds
    if not was_stopped:
        done.check_returncode()
    return Cost(seconds, int(Path("peak").read_text()) / 1024, was_stopped)


def cost_of(command: list[str], runs: int = 1, patience: int = 0) -> Cost:
    """The quickest of some runs, whose output goes to a file."""
    return min(cost_of_one_run(command, patience) for _ in range(runs))


def on_two_cores(seconds: int, *flags: str) -> list[str]:
    """A command with many distinct stacks."""
    subprocess.check_call(["gcc", "-O2", "-g", *flags, str(WORKLOADS / "wander.c"), "-o", "wander"])
    return ["sh", "-c", f"./wander {seconds} & ./wander {seconds}; wait"]


def sample_count(plumb: str) -> int:
    stats = subprocess.check_output([plumb, "report", "--stats", "-i", "perf.data"], text=True)
    return int(re.findall(r"SAMPLE events: +(\d+)", stats)[0])


def start_timing_bpf() -> int:
    """The kernel times BPF programs for as long as the descriptor is open."""
    bpf_call = {"x86_64": 321, "aarch64": 280}[platform.machine()]
    enable_stats, run_time = 32, ctypes.c_uint32(0)
    libc = ctypes.CDLL(None, use_errno=True)
    descriptor: int = libc.syscall(bpf_call, enable_stats, ctypes.byref(run_time), 4)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), "cannot time BPF programs")
    return descriptor


def cpu_seconds_until_exit(pid: int) -> float:
    """Of all the process's threads, and none of its children. It still has to be waited for."""
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    process_clock = ~pid << 3 | 2
    return time.clock_gettime(process_clock)
