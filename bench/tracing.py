"""How much each tracer slows a program that makes system calls."""

import os
import subprocess
from pathlib import Path
from statistics import median

from measure import WORKLOADS

CALLS = 1_000_000


def seconds_a_call(tracer: list[str], calls: int) -> float:
    """As the traced program itself measures it."""
    command = [*tracer, "./traced", "copy", str(calls)]
    return float(subprocess.check_output(command, stderr=subprocess.DEVNULL)) / calls


def run(plumb: str) -> None:
    if os.geteuid() != 0:
        print("Tracing: skipped, as it needs root")
        return
    print("Tracing a program that only reads and writes single bytes")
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
