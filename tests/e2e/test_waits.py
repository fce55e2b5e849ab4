"""The places, causes and wakers of waits, and the timeline that they make."""

import json
import re
from collections import Counter

import pytest
from harness import (
    as_ordinary_user, build, folded, needs_bpf, needs_root, parse_rows, plumb, run, running,
    sample_count,
)

CAUSES = {"lookup": "lock", "await_pipe": "pipe", "await_socket": "network",
          "await_child": "child", "nap": "sleep", "spare": "condition"}


def waits_by_place(*flags):
    """The share of each cause and function."""
    found = Counter()
    for row in parse_rows(plumb("report", "-f", "--stdio", "--no-children", "-g", "none",
                                *flags).stdout):
        found[row.cells[0], row.cells[-1][len("[.] "):]] += row.numbers[0]
    return found


def blocked_in(function, *flags):
    """The milliseconds of each such stack."""
    return {stack: nanoseconds / 1e6 for stack, nanoseconds in folded("-f", *flags).items()
            if "[off-CPU]" in stack and function in stack[:stack.index("[off-CPU]")]}


@pytest.mark.parametrize("user", [pytest.param("root", marks=needs_root), "ordinary"])
def test_each_place_that_blocks_has_a_row_with_its_cause(user):
    program = build("contended.c")
    if user == "root":
        plumb("record", "--off-cpu", program, 5)
    else:
        run(*as_ordinary_user(), "record", "--off-cpu", program, 5)
    found = waits_by_place("--wall")
    assert all(found[cause, function] > 1 for function, cause in CAUSES.items()), found
    assert sum(blocked_in("lookup", "--wall").values()) > 60
    assert all("[wait: lock]" in stack for stack in blocked_in("lookup", "--wall"))
    busy = waits_by_place("--no-idle")
    assert not busy["condition", "spare"] and busy["lock", "lookup"] > found["lock", "lookup"]


@needs_bpf
def test_a_wait_goes_on_into_what_ended_it():
    plumb("record", "--wakers", build("contended.c"), 5)
    for stack in blocked_in("lookup", "--wakers"):
        waker = " ".join(stack[stack.index("[off-CPU]") + 1:])
        assert re.match(r"\[woken by refresher\] .*refresher refresh .*futex_wake", waker)
    assert sum(blocked_in("lookup", "--wakers").values()) > 60
    assert {stack[stack.index("[off-CPU]") + 1] for stack in blocked_in("nap", "--wakers")} == {
        "[woken by interrupt]"}
    assert sum(folded("--wakers").values()) == sum(folded("--wall").values())
    assert not any("[woken by" in "".join(stack) for stack in folded("--wall"))
    assert "[woken by refresher]" in plumb("report", "--wakers", "--stdio").stdout
    assert sample_count("perf") == sample_count()


@needs_root
def test_wakers_are_not_made_up():
    plumb("record", "--off-cpu", "sleep", 0.01)
    assert "--wakers" in plumb("report", "--wakers", status=1).stderr


@needs_root
def test_a_threshold_saves_room_and_keeps_the_shares():
    plumb("record", "--off-cpu-thresh", 100, "--off-cpu", build("waits.c"))
    short, long = (sum(blocked_in(name, "--wall").values()) for name in ("short_naps", "long_naps"))
    assert short > 170 and long > 590
    assert plumb("script", "-G", "-F", "event").stdout.count("offcpu-time") < 15
    assert "Add --off-cpu" in plumb("record", "--off-cpu-thresh", 1, "true", status=255).stderr


@needs_root
def test_the_children_that_a_process_already_has():
    with running("sh", "-c", f"{build('traced.c')} serve; :") as shell:
        assert shell.stdout.readline() == "ready\n"
        for flags in ([], ["--descendants"]):
            plumb("record", "--off-cpu", "-p", shell.pid, *flags, "sleep", 0.05)
            assert {stack[0] for stack in folded("--wall")} == {"sh", *["traced"] * len(flags)}


def critical_path():
    """The share of each row, and all of its text."""
    table = plumb("report", "--critical-path").stdout.split("# In order")[0]
    return [(float(share), text) for share, text in
            re.findall(r"^ +([\d.]+)% (.*(?:\n +\$ .*)?)", table, re.M)]


@needs_root
@pytest.mark.parametrize("flag", [pytest.param("--wakers", marks=needs_bpf), "--off-cpu"])
def test_the_critical_path_leaves_out_what_ran_beside_it(flag):
    plumb("record", flag, "--command-lines", "sh", "-c", "sleep 0.1; sleep 0.05 & sleep 0.3; wait")
    (longest, first), (next_longest, second), *others = critical_path()
    assert first.endswith("$ sleep 0.3") and second.endswith("$ sleep 0.1")
    assert longest + next_longest > 75 and not any("$ sleep 0.05" in text for _, text in others)


@needs_bpf
def test_the_timeline_in_other_tools_formats():
    plumb("record", "--wakers", build("contended.c"), 3)
    events = json.loads(plumb("export", "--format", "perfetto").stdout)["traceEvents"]
    assert {"refresher", "spare", "Critical path"} <= {
        event["args"]["name"] for event in events if event["name"] == "thread_name"}
    assert sum(event["dur"] for event in events if event["name"] == "lock in lookup") > 30000
    ends = {}
    for event in (event for event in events if event["ph"] == "X"):
        assert event["ts"] >= ends.get(event["tid"], 0) - 0.002
        ends[event["tid"]] = event["ts"] + event["dur"]
    assert "lock in lookup" in plumb("export", "--format", "firefox").stdout


def test_a_recording_without_waits_has_no_timeline():
    plumb("record", "-e", "cpu-clock", "true")
    for words in (["report", "--critical-path"], ["export", "--format", "perfetto"]):
        assert "--off-cpu" in plumb(*words, status=1).stderr
