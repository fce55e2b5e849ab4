"""record --heap beside heaptrack: how much each slows a program, and the bytes that it finds."""

import shutil
import subprocess
import time
from pathlib import Path
from statistics import median

from measure import WORKLOADS

ROUNDS = 5
PROGRAMS = {
    "leaks.c": ["./leaks", "4000000"],
    "a Perl hash": ["perl", "-e", 'my %h; $h{$_} = [$_, "x$_"] for 1 .. 500000'],
    "clang++": ["clang++", "-std=c++17", "-fsyntax-only", str(WORKLOADS / "compile.cpp")],
}


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def allocated_by_heaptrack() -> int:
    subprocess.check_call(["heaptrack_print", "-H", "sizes", *map(str, Path().glob("tracked.*"))],
                          stdout=subprocess.DEVNULL)
    rows = (line.split() for line in Path("sizes").read_text().splitlines())
    return sum(int(size) * int(count) for size, count in rows)


def allocated_by_plumb(plumb: str) -> int:
    """heaptrack does not see mappings, so those of leaks.c are left out."""
    text = subprocess.check_output([plumb, "export", "-e", "heap-allocated"], text=True)
    return sum(int(line.rsplit(" ", 1)[1]) for line in text.splitlines()
               if ";reserve " not in line and ";inherit " not in line)


def run(plumb: str) -> None:
    if not shutil.which("heaptrack"):
        print("Memory: skipped, as heaptrack is not installed")
        return
    print("Memory")
    subprocess.check_call(["gcc", "-O2", "-g", "-pthread", str(WORKLOADS / "leaks.c"),
                           "-o", "leaks"])
    profilers: list[list[str]] = [[], [plumb, "record", "--heap", "--"],
                                  ["heaptrack", "-o", "tracked"]]
    for name, command in PROGRAMS.items():
        rounds = [[seconds([*each, *command]) for each in profilers] for _ in range(ROUNDS)]
        alone, ours, theirs = (median(column) for column in zip(*rounds))
        print(f"  {name}: {alone:.2f} s alone, {ours:.2f} s with plumb, {theirs:.2f} s with"
              f" heaptrack, so {(ours - alone) / (theirs - alone):.2f} of its slowdown;"
              f" {allocated_by_plumb(plumb) / allocated_by_heaptrack():.2%} of its bytes")
