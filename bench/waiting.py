"""What it costs to record waits, locks and probes."""

import os
import re
import subprocess
from statistics import median

from measure import WORKLOADS

ROUNDS = 5
# For each kind of work: how often it is done, and the ways to record it.
WORK = {
    "switch": (20_000, ["record --off-cpu", "record --off-cpu --off-cpu-thresh 1",
                        "record --wakers", "sched record", "lock record"]),
    "call": (50_000, ["record -e sdt_timed:call", "record -g -e sdt_timed:call",
                      "record -e uprobe:./timed:call --args number",
                      "record -g -e uprobe:./timed:call -e uretprobe:./timed:call"]),
}


def seconds_and_losses(recorder: list[str], kind: str, count: int) -> tuple[float, int]:
    """As the program itself measures it."""
    done = subprocess.run([*recorder, "./timed", kind, str(count)], capture_output=True, text=True,
                          check=True)
    return float(done.stdout) / count, sum(map(int, re.findall(r"Lost (\d+)", done.stderr)))


def run(plumb: str) -> None:
    if os.geteuid() != 0:
        print("Waits, locks and probes: skipped, as they need root")
        return
    print("Waits, locks and probes")
    subprocess.check_call(["gcc", "-O2", "-g", "-pthread", str(WORKLOADS / "timed.c"),
                           "-o", "timed"])
    for kind, (count, ways) in WORK.items():
        alone = median(seconds_and_losses([], kind, count)[0] for _ in range(ROUNDS))
        print(f"  a {kind} alone: {alone * 1e6:.2f} us")
        for way in ways:
            runs = [seconds_and_losses([plumb, *way.split(), "--"], kind, count)
                    for _ in range(ROUNDS)]
            print(f"  {way}: {(median(each for each, _ in runs) - alone) * 1e6:.2f} us more,"
                  f" {os.path.getsize('perf.data') / count:.0f} bytes,"
                  f" at most {max(lost for _, lost in runs)} samples lost")
