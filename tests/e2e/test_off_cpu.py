"""record --off-cpu and report --wall."""

import os
import re
import time

import pytest
from harness import (
    IS_ROOT, PARANOID, PLUMB, as_ordinary_user, build, is_cut, needs_root, parse_stacks, plumb,
    rows_by_symbol, run, running,
)


def waits(*flags, tool=PLUMB):
    """The milliseconds and the stack of each."""
    text = run(tool, "script", "-i", "perf.data", "-F", "period,event,ip,sym", *flags).stdout
    return [(int(block.split()[0]) / 1e6, parse_stacks(block)[0])
            for block in text.split("\n\n") if "offcpu-time" in block]


def blocked_in(found, function):
    return [milliseconds for milliseconds, stack in found if function in stack]


@needs_root
@pytest.mark.parametrize("flags", ["", "--no-unwind"])
def test_each_sleep_is_charged_to_its_stack(flags):
    started = time.monotonic()
    plumb("record", "--off-cpu", *flags.split(), build("waits.c"))
    elapsed = (time.monotonic() - started) * 1000
    found = waits()
    short, long = blocked_in(found, "short_naps"), blocked_in(found, "long_naps")
    # A sleeper can be preempted on its way, which then is no wait.
    assert len(short) >= 17 and sum(short) > 150 and len(long) == 3 and min(long) > 150
    assert sum(short + long) < elapsed
    assert all(stack[-1] == "_start" and "do_nanosleep" in stack
               for _, stack in found if "long_naps" in stack)
    assert flags or blocked_in(waits(tool="perf"), "long_naps") == long


@needs_root
def test_wall_time_has_both_and_being_preempted_is_neither():
    cpu = max(os.sched_getaffinity(0))
    with running("taskset", "-c", cpu, "sh", "-c", "while :; do :; done"):
        plumb("record", "--off-cpu", "taskset", "-c", cpu, build("traced.c"), "both")
    assert not blocked_in(waits(), "work")
    text = plumb("report", "--wall", "--stdio").stdout
    assert re.findall(r"of event '(.*)'", text) == ["wall-clock"]
    total = int(re.search(r"count \(approx.\): (\d+)", text)[1]) / 1e6
    rows = rows_by_symbol("--wall")
    on, off = (rows[name].numbers[0] * total / 100 for name in ("work", "rest"))
    assert on > 100 and off == pytest.approx(sum(blocked_in(waits(), "rest")), rel=0.01)
    assert rows["[off-CPU]"].numbers[1] >= rows["rest"].numbers[0] - 1  # rest also runs a little
    tree = "\n".join(rows["main"].tree)
    assert "work" in tree and "rest" in tree and "[off-CPU]" in tree


@needs_root
@pytest.mark.parametrize("target", ["-p", "-a"])
def test_a_thread_that_is_blocked_all_along(target):
    with running(build("traced.c"), "serve") as server:
        assert server.stdout.readline() == "ready\n"
        plumb("record", "--off-cpu", target, *[server.pid] * (target == "-p"), "sleep", 0.2)
    [(milliseconds, stack)] = waits("--pid", str(server.pid))
    assert milliseconds >= 200 and stack[1:4] == ["await_line", "serve", "main"]
    assert not is_cut(stack)


@needs_root
def test_a_thread_that_has_ended_is_not_waiting():
    plumb("record", "--off-cpu", "-a", "sh", "-c", f"{build('traced.c')}; sleep 0.1")
    assert not any("do_exit" in stack for _, stack in waits("--comms", "traced"))


def test_what_cannot_work_is_refused():
    assert "-C" in plumb("record", "--off-cpu", "-C", 0, "true", status=255).stderr
    plumb("record", "-e", "cpu-clock", "true")
    assert "Record with --off-cpu" in plumb("report", "--wall", status=1).stderr
    if IS_ROOT and PARANOID == 2:
        said = run(*as_ordinary_user(), "record", "--off-cpu", "-o", "x", "true", status=255).stderr
        assert "perf_event_paranoid" in said
