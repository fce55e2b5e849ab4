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
INTERPRET = ["python3.11-dbg", str(WORKLOADS / "interpret.py")]
COMPILE = ["clang++", "-std=c++17", "-O2", "-c", str(WORKLOADS / "compile.cpp"), "-o", os.devnull]


@dataclass
class Cost:
    seconds: float
    peak_megabytes: float


def cost_of(command: list[str], runs: int = 1) -> Cost:
    """The quickest of some runs, whose output goes to a file."""
    costs = []
    for _ in range(runs):
        with open("output", "wb") as output:
            start = time.perf_counter()
            child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(child.pid, 0)
            costs.append(Cost(time.perf_counter() - start, usage.ru_maxrss / 1024))
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, command)
    return min(costs, key=lambda cost: cost.seconds)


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
