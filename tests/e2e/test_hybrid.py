"""CPUs with two kinds of core, and older kernels, through a synthetic sysfs and system call."""

import os
import re
from pathlib import Path

import pytest
from harness import build, folded, needs_root, plumb, run

pytestmark = pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")


def preload(monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", build("other_kernel.c", "-shared", "-fPIC", name="kernel.so"))
    monkeypatch.setenv("ASAN_OPTIONS", "verify_asan_link_order=0")


@pytest.fixture
def workload(monkeypatch):
    """It runs for 0.1 s on the big core, and then for 0.3 s on the small one."""
    for name, kind, cpu in (("cpu_core", 4, 0), ("cpu_atom", 8, 1)):
        folder = Path("sys/bus/event_source/devices", name)
        for file, text in (("type", kind), ("cpus", cpu), ("format/event", "config:0-7"),
                           ("events/mem-loads", "event=0xcd")):
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_text(f"{text}\n")
    deep = build("deep.c")
    preload(monkeypatch)
    monkeypatch.setenv("SYSFS_PATH", os.path.abspath("sys"))
    return ["sh", "-c", f"taskset -c 0 {deep} 1 0.1; taskset -c 1 {deep} 1 0.3"]


def counts(*arguments):
    lines = plumb("stat", "-x;", *arguments).stderr.splitlines()
    return {fields[2]: float(fields[0])
            for fields in (line.split(";") for line in lines) if fields[0]}


@pytest.mark.parametrize("event", ["cycles", "r3c", "L1-dcache-loads", "mem-loads"])
def test_each_kind_counts_its_own_time_unscaled(workload, event):
    found = counts("-e", f"task-clock,{event}", *workload)
    big, small = (found[f"cpu_{kind}/{event}/"] / 1e6 for kind in ("core", "atom"))
    assert big + small == pytest.approx(found["task-clock"], rel=0.03) and small > 1.5 * big


def test_one_kind_alone_is_not_scaled(workload):
    found = counts("-e", "task-clock,cpu_core/cycles/", *workload)
    assert 0.1 < found["cpu_core/cycles/"] / 1e6 / found["task-clock"] < 0.4


def test_the_default_events_and_groups(workload):
    assert {"cpu_atom/instructions/", "cpu_core/cycles/"} <= set(counts(*workload))
    plumb("record", "-e", "{cycles:u,instructions:u}", "true")
    assert re.findall(r"cpu_\S+", plumb("evlist").stdout) == [
        f"cpu_{kind}/{event}/u"
        for kind in ("atom", "core") for event in ("cycles", "instructions")]


@needs_root
@pytest.mark.parametrize("event", ["cycles", "r3c"])
def test_a_recording_has_both_kinds_and_an_export_adds_them_up(workload, event):
    plumb("record", "-e", event, *workload)
    events = plumb("script", "-F", "event").stdout.split()
    big, small = (events.count(f"cpu_{kind}/{event}/:") for kind in ("core", "atom"))
    assert small > 1.5 * big > 100 and sum(folded().values()) == big + small
    assert sum(folded("--event", f"cpu_core/{event}/").values()) == big
    plumb("record", "-e", event, "-C", 1, *workload)
    assert set(run("perf", "script", "-F", "event").stdout.split()) == {f"cpu_atom/{event}/:"}


@needs_root
def test_a_vendors_event_says_which_kind_it_is_of(workload, monkeypatch):
    monkeypatch.setenv("LIBPFM_FORCE_PMU", "skl")
    assert set(counts("-a", "-e", "inst_retired.any_p", "true")) == {"cpu_core/inst_retired.any_p/"}
    plumb("record", "-e", "inst_retired.any_p", "true")


def test_an_old_kernel_keeps_its_precision(monkeypatch):
    preload(monkeypatch)
    monkeypatch.setenv("OLD_KERNEL", "1")
    plumb("record", "-e", "cycles:P", "true")
    attributes = plumb("evlist", "-v").stdout
    assert "precise_ip: 2" in attributes and "LOST" not in attributes
