"""The views on plumb's recordings and on perf's, against other readers."""

import glob
import os
import shutil
import subprocess
import time

from measure import COMPILE, INTERPRET, WORKLOADS, Cost, cost_of, on_two_cores, sample_count

WANTED_SAMPLES, FREQUENCY = 20_000, 4999
PERF_PATIENCE = 90  # seconds, after which it is stopped
REPORT = ["report", "--stdio", "--inline", "-i", "perf.data"]


def record(plumb: str, title: str, *command: str) -> None:
    cost_of(list(command))
    print(f"{title}: {sample_count(plumb):,} samples, {os.path.getsize('perf.data') / 1e6:.0f} MB")
    os.sync()


def perf_record(plumb: str, title: str, *arguments: str) -> None:
    record(plumb, title, "perf", "record", "-e", "cpu-clock", "-m", "1024", *arguments)


def plain_read() -> None:
    block = bytearray(1 << 17)
    times = []
    for _ in range(3):
        start = time.perf_counter()
        with open("perf.data", "rb", buffering=0) as data:
            while data.readinto(block):
                pass
        times.append(time.perf_counter() - start)
    print(f"  a plain read of the file: {min(times):.2f} s")


def compare(plumb: str, arguments: list[str]) -> Cost:
    """Returns plumb's cost with a warm cache."""
    cold, warm = [], []
    for _ in range(5):
        shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)
        cold.append(cost_of([plumb, *arguments]))
        warm.append(cost_of([plumb, *arguments]))
    perf = cost_of(["perf", *arguments], patience=PERF_PATIENCE)
    print(f"  {' '.join(arguments[:-2])}: perf {perf}")
    for cache, ours in (("empty", min(cold)), ("warm", min(warm))):
        print(f"    {cache} cache: {ours}, {perf.times(ours)} times as fast")
    return min(warm)


def compare_peers(ours: Cost) -> None:
    parsers = glob.glob("/usr/lib/*/libexec/hotspot-perfparser")
    peers = [["samply", "import", "perf.data", "--save-only", "-o", "profile.json"],
             [*(parsers or ["hotspot-perfparser"]), "--input", "perf.data", "--output", "parsed"]]
    for peer in peers:
        name = os.path.basename(peer[0])
        if shutil.which(peer[0]):
            theirs = cost_of(peer, runs=3 if name == "samply" else 1, patience=PERF_PATIENCE)
            print(f"  {name}: {theirs}; warm report is {theirs.times(ours)} times as fast")
        else:
            print(f"  {name}: skipped, as it is not installed")


def own_recording(plumb: str) -> None:
    record(plumb, "plumb's own of compile.cpp", plumb, "record", "-g", "-F", "20000", *COMPILE)
    plain_read()
    compare_peers(compare(plumb, REPORT))
    for view in ("flamegraph", "export --format pprof", "export --format firefox", "export"):
        print(f"  {view}: {cost_of([plumb, *view.split(), '-o', 'view'], runs=3)}")


def tracepoints(plumb: str) -> None:
    record(plumb, "Tracepoints of dd", "perf", "record", "-e", "raw_syscalls:*", "-m", "4096",
           "dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=250000")
    compare(plumb, ["script", "-i", "perf.data"])


def raw_stacks(plumb: str) -> None:
    seconds_a_round = cost_of([*INTERPRET, "3"]).seconds / 3
    rounds = max(1, round(WANTED_SAMPLES / FREQUENCY / seconds_a_round))
    perf_record(plumb, "Raw stacks of interpret.py", "-F", str(FREQUENCY),
                "--call-graph", "dwarf,32768", *INTERPRET, str(rounds))
    plain_read()
    compare_peers(compare(plumb, REPORT))
    compare(plumb, ["script", "--inline", "-i", "perf.data"])
    compare(plumb, ["report", "--stdio", "--sort", "srcline", "-i", "perf.data"])


def frame_pointers(plumb: str) -> None:
    perf_record(plumb, "Frame pointers of wander.c", "-F", "10000", "-g",
                *on_two_cores(50, "-fno-omit-frame-pointer"))
    plain_read()
    compare_peers(compare(plumb, REPORT))


def large_dwarf(plumb: str) -> None:
    if subprocess.call(["dpkg", "-s", "openjdk-17-dbg"], stdout=subprocess.DEVNULL):
        print("The JVM's compiler: skipped, as openjdk-17-dbg is not installed")
        return
    perf_record(plumb, "Raw stacks of the JVM's compiler, in C++", "-F", "1999",
                "--call-graph", "dwarf,16384", "javac", "-J-Xcomp", "-J-XX:-TieredCompilation",
                "-d", ".", str(WORKLOADS / "Generated.java"))
    compare(plumb, REPORT)
    compare(plumb, ["report", "--stdio", "--sort", "srcline", "-i", "perf.data"])


def run(plumb: str) -> None:
    subprocess.check_call(["perf", "--version"])
    own_recording(plumb)
    raw_stacks(plumb)
    frame_pointers(plumb)
    tracepoints(plumb)
    large_dwarf(plumb)
