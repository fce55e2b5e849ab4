"""What recording costs where it reads the frames of Python, Java and JavaScript."""

import os
import shutil
import subprocess
import time
from pathlib import Path
from statistics import median

from measure import INTERPRET, WORKLOADS, cpu_seconds_until_exit, start_timing_bpf
from recording import overhead, overhead_of


def py_spy_cost(py_spy: str, flags: list[str], workload: list[str]) -> tuple[float, float]:
    """Over 2,000 samples: its share of a core, and for what share of the time it stops the
    program."""
    start = time.perf_counter()
    subprocess.run(workload, check=True, stdout=subprocess.DEVNULL)
    alone = time.perf_counter() - start
    start = time.perf_counter()
    with subprocess.Popen(workload, stdout=subprocess.DEVNULL) as program:
        time.sleep(0.1)
        with subprocess.Popen([py_spy, "record", "-r", "999", "-f", "raw", "-o", "spied", *flags,
                               "-d", "2", "-p", str(program.pid)],
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as spy:
            used = cpu_seconds_until_exit(spy.pid)
            spied = time.perf_counter() - start - 0.1
        program.wait()
        delay = time.perf_counter() - start - alone
    return used / spied, delay / spied


def compare_with_py_spy(plumb: str, workload: list[str]) -> None:
    py_spy = shutil.which("py-spy", path=f"{Path(plumb).parent}/peers/py-spy/bin:"
                                         f"{os.environ['PATH']}")
    if not py_spy:
        print("  py-spy: skipped, as it is not installed; `make test-peers` does that")
        return
    modes: list[list[str]] = [[], ["--native"]]
    for flags in modes:
        share, stopped = map(median, zip(*(py_spy_cost(py_spy, flags, workload)
                                            for _ in range(3))))
        print(f"  {' '.join(['py-spy', *flags])} on interpret.py: {share:.1%} of one core,"
              f" and stops it for {stopped:.0%} of the time")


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
    compare_with_py_spy(plumb, [*INTERPRET, "10"])
