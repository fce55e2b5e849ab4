"""record --off-cpu and report --wall."""

import os
import re
import time
from collections import Counter

import pytest
from harness import (
    PLUMB, as_ordinary_user, build, folded, is_cut, needs_bpf, needs_root, parse_stacks, plumb,
    rows_by_symbol, run, running,
)
from synthetic import BYTE_ORDERS, FIRST_ID, IN_KERNEL, PID, PLAIN, RAW, USER_PART, Program

WITHOUT_BPF = ["setpriv", "--bounding-set=-bpf,-sys_admin"]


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
def test_wall_time_has_both_and_being_preempted_is_not_being_blocked():
    cpu = max(os.sched_getaffinity(0))
    with running("taskset", "-c", cpu, "sh", "-c", "while :; do :; done"):
        plumb("record", "--off-cpu", "taskset", "-c", cpu, build("traced.c"), "both")
    assert not blocked_in(waits(), "work")
    text = plumb("report", "--wall", "--stdio").stdout
    assert re.findall(r"of event '(.*)'", text) == ["wall-clock"]
    total = int(re.search(r"count \(approx.\): (\d+)", text)[1]) / 1e6
    rows = rows_by_symbol("--wall")
    on, off = (rows[name].numbers[0] * total / 100 for name in ("work", "rest"))
    assert on > 100 and off >= 0.99 * sum(blocked_in(waits(), "rest")) > 50
    tree = "\n".join(rows["main"].tree)
    assert "work" in tree and "rest" in tree and "[off-CPU]" in tree


@needs_root
@pytest.mark.parametrize("target", ["-p", "-a"])
def test_a_thread_that_is_blocked_all_along(target):
    with running(build("traced.c"), "serve") as server:
        assert server.stdout.readline() == "ready\n"
        plumb("record", "--off-cpu", target, *[server.pid] * (target == "-p"), "sleep", 0.2)
    [(milliseconds, stack)] = waits("--pid", str(server.pid))
    assert milliseconds >= 200 and "await_line serve main" in " ".join(stack)
    assert "vfs_read" in stack and not is_cut(stack)


@pytest.mark.parametrize("wrapper", [
    pytest.param([], marks=needs_bpf), pytest.param(WITHOUT_BPF, marks=needs_root)])
def test_a_blocked_thread_whose_frames_need_more_registers(wrapper):
    with running(build("traced.c", "-O0", "-fno-omit-frame-pointer"), "serve") as server:
        assert server.stdout.readline() == "ready\n"
        run(*wrapper, PLUMB, "record", "--off-cpu", "-p", server.pid, "sleep", 0.1)
    [(_, stack)] = waits()
    assert stack[-1] == ("[cut: registers unknown]" if wrapper else "_start")


def wall_milliseconds(*flags):
    found = Counter()
    for stack, nanoseconds in folded("--wall", *flags).items():
        for name in set(stack):
            found[name] += nanoseconds / 1e6
    return found


@needs_bpf
def test_every_moment_of_a_life_counts_once():
    """Four threads share a CPU for 0.6 s, and then sleep for 0.3 s."""
    plumb("record", "--off-cpu", "taskset", "-c", max(os.sched_getaffinity(0)), build("queued.c"))
    found = wall_milliseconds()
    assert found["queued"] == pytest.approx(3600, rel=0.1)
    assert found["compute"] == pytest.approx(2400, rel=0.1) and found["[CPU queue]"] > 1600
    assert found["doze"] == pytest.approx(1200, rel=0.1)
    assert all("compute" not in stack for stack in folded("--wall") if "[off-CPU]" in stack)
    assert any("doze" in stack for stack in folded("--wall") if "[CPU queue]" in stack)
    assert ("queued", "[CPU queue]") in folded("--wall")


@needs_root
def test_a_range_of_time_takes_its_part_of_a_wait():
    plumb("record", "--off-cpu", "sleep", 0.5)
    end = max(map(float, re.findall(r"([\d.]+):", plumb("script", "-G", "-F", "time").stdout)))
    ranges = [f"{end - start:.6f},{end - stop:.6f}" for start, stop in ((0.4, 0.3), (0.35, 0.2))]
    assert wall_milliseconds("--time", ranges[0])["[off-CPU]"] == pytest.approx(100, abs=0.01)
    blocked = wall_milliseconds("--time", " ".join(ranges))["[off-CPU]"]
    assert blocked == pytest.approx(200, abs=0.01)
    parts = [wall_milliseconds("--time", f"50%/{half}")["[off-CPU]"] for half in (1, 2)]
    assert sum(parts) == pytest.approx(wall_milliseconds()["[off-CPU]"]) and min(parts) > 150


@pytest.mark.parametrize("order", BYTE_ORDERS)
def test_waits_that_perf_keeps_in_the_raw_field(tmp_path, order):
    program = Program(tmp_path)
    recording = program.recording(order)
    recording.event("offcpu-time", fields=PLAIN | RAW, kind=1, config=10)
    for ids in ((PID, PID + 1), (PID + 1, PID)):
        raw = recording.pack("II", *ids) + recording.words([7000, 2, USER_PART, program.main, 0])
        recording.add(9, recording.pack("QIIQQQI", 0, 0, 0, 9000, FIRST_ID + 1, 1, len(raw) + 4)
                      + raw + bytes(4), IN_KERNEL)
    recording.write()
    text = plumb("script", "-F", "comm,pid,tid,period,ip,sym").stdout
    assert len(re.findall(rf"{PID}/{PID + 1} +7000 *\n\t +\w+ main", text)) == 2


@needs_root
def test_a_thread_that_has_ended_is_not_waiting():
    plumb("record", "--off-cpu", "-a", "sh", "-c", f"{build('traced.c')}; sleep 0.1")
    assert not any("do_exit" in stack for _, stack in waits("--comms", "traced"))


def test_what_cannot_work_is_refused():
    assert "-C" in plumb("record", "--off-cpu", "-C", 0, "true", status=255).stderr
    plumb("record", "-e", "cpu-clock", "true")
    assert "Record with --off-cpu" in plumb("report", "--wall", status=1).stderr
    said = run(*as_ordinary_user(), "record", "--wakers", "-o", "x", "true", status=255).stderr
    assert "--wakers needs BPF" in said
