"""Decoding Intel PT, against perf. The trace is of a part of one run of `sort`, repeated."""

import platform
import subprocess
from pathlib import Path

from measure import WORKLOADS, cost_of

INSTRUCTIONS, REPEATS = 700_000, 300
WRAP = "from traces import *; Trace().process('.').buffer(Path('pt').read_bytes()).finish()"


def run(plumb: str) -> None:
    if platform.machine() != "x86_64":
        print("Intel PT: skipped, as it needs x86-64")
        return
    subprocess.check_call(["gcc", "-O2", WORKLOADS / "trace_writer.c", "-lipt", "-o", "writer"])
    subprocess.check_call(["./writer", "-p", "16384", "-u", str(INSTRUCTIONS), "-r", str(REPEATS),
                           "sort", "-o", "sorted", *sorted(WORKLOADS.glob("*.c"))])
    subprocess.check_call(["/usr/bin/python3", "-Bc", WRAP],
                          env={"PYTHONPATH": str(WORKLOADS.parent / "e2e"), "PLUMB": plumb})
    print(f"Intel PT: {INSTRUCTIONS * REPEATS:,} instructions,"
          f" {Path('pt').stat().st_size / 1e6:.0f} MB")
    for flags in ("report --stdio", "report --stdio --itrace=i10usg", "script --itrace=e",
                  "script --itrace=i1000i", "script --itrace=c -F ip,addr,sym"):
        ours, theirs = (cost_of([tool, *flags.split()], runs=2) for tool in (plumb, "perf"))
        print(f"  {flags}: perf {theirs}; plumb {ours}, {theirs.times(ours)} times as fast")
