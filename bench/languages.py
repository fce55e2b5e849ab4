"""What recording costs where it reads the frames of Python, Java and JavaScript."""

import os
import shutil
import subprocess
import time
from pathlib import Path
from statistics import median

from measure import INTERPRET, WORKLOADS, cpu_seconds_until_exit, start_timing_bpf
from recording import overhead, overhead_of


def running_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def py_spy_cost(py_spy: str, flags: list[str], workload: list[str]) -> tuple[float, float]:
    """Over 2,000 samples: its share of a core, and the share that it leaves to the program."""
    with subprocess.Popen(workload, stdout=subprocess.DEVNULL) as program:
        time.sleep(0.1)
        start, before = time.perf_counter(), running_seconds(program.pid)
        with subprocess.Popen([py_spy, "record", "-r", "999", "-f", "raw", "-o", "spied", *flags,
                               "-d", "2", "-p", str(program.pid)],
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as spy:
            used = cpu_seconds_until_exit(spy.pid)
            ran = running_seconds(program.pid) - before
            spied = time.perf_counter() - start
        program.terminate()
    return used / spied, ran / spied


def compare_with_py_spy(plumb: str, workload: list[str]) -> None:
    py_spy = shutil.which("py-spy", path=f"{Path(plumb).parent}/peers/py-spy/bin:"
                                         f"{os.environ['PATH']}")
    if not py_spy:
        print("  py-spy: skipped, as it is not installed; `make test-peers` does that")
        return
    modes: list[list[str]] = [[], ["--native"]]
    for flags in modes:
        share, left = map(median, zip(*(py_spy_cost(py_spy, flags, workload)
                                        for _ in range(3))))
        print(f"  {' '.join(['py-spy', *flags])} on interpret.py: {share:.1%} of one core,"
              f" and lets it run for {left:.0%} of the time")


def run(plumb: str) -> None:
    if os.geteuid() != 0:
        print("The cost of languages' frames: skipped, as it needs root")
        return
    subprocess.run(["javac", "-d", ".", WORKLOADS / "Orders.java"], check=True)
    python = [*INTERPRET, "52"]
    print("record -g at 999 Hz, with the frames of languages")
    timing = start_timing_bpf()
    set_up = min(overhead_of(plumb, ["true"]).recorder_seconds for _ in range(5))
    overhead(plumb, "interpret.py", python, set_up, 3)
    overhead(plumb, "Orders.java", ["java", "Orders"], set_up, 3)
    overhead(plumb, "orders.js", ["node", str(WORKLOADS / "orders.js")], set_up, 3)
    os.close(timing)
    compare_with_py_spy(plumb, python)
