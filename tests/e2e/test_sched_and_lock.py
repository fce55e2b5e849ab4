"""sched and lock. tests/peers holds their numbers against the newest perf's."""

import re

import pytest
from harness import build, needs_bpf, needs_tracing, plumb, run

pytestmark = needs_tracing


def latency_row(tool, name):
    """Its milliseconds on the CPU, and its switches."""
    text = tool("sched", "latency", "-i", "perf.data").stdout
    row = re.search(rf"^ +{name}:\S+ +\|(.*)", text, re.M)[1]
    return [float(number) for number in re.findall(r"[\d.]+", row)[:2]]


def test_the_views_of_the_scheduler():
    plumb("sched", "record", "-g", "--", build("contended.c"), 5)
    runtime, switches = latency_row(plumb, "refresher")
    assert 10 < runtime < 200 and switches >= 1
    perfs = latency_row(lambda *words: run("perf", *words), "refresher")
    assert runtime == pytest.approx(perfs[0], abs=0.002)
    history = plumb("sched", "timehist", "-w", "--max-stack", 20).stdout
    assert len(re.findall(r"contended\[\d+\] .* lookup <- main", history)) >= 4
    assert re.search(r"refresher\[\S+\] +awakened: contended\[\d+\]", history)
    assert re.search(r"refresher\[\S+\]", plumb("sched", "timehist", "-s").stdout)
    assert re.search(r"=> refresher:\d+", plumb("sched", "map").stdout)
    assert "sched:sched_switch" in plumb("sched", "script", "-G").stdout


@pytest.mark.parametrize("words, way_out", [
    ("sched latency", "sched record"), ("lock contention", "lock record")])
def test_another_kind_of_recording_is_refused(words, way_out):
    plumb("record", "-e", "cpu-clock", "true")
    assert way_out in plumb(*words.split(), status=1).stderr


@needs_bpf
@pytest.mark.parametrize("is_live", [False, True])
def test_a_futex_has_its_name_its_waiters_and_who_released_it(is_live):
    program = build("contended.c")
    if not is_live:
        plumb("lock", "record", program, 5)
    text = plumb("lock", "contention", "-Y", "futex", *["-b", program, 5] * is_live).stderr
    row = re.search(r"(\d+) +([\d.]+) ms +([\d.]+) ms .* table_lock \(futex\).*\n(.*)\n(.*)", text)
    assert 4 <= int(row[1]) <= 5 and float(row[2]) > 60 and float(row[3]) > 15
    assert re.search(r"100.0% +waited in: +lookup <- main .* _start", row[4])
    assert re.search(r"100.0% +released by: refresh <- refresher", row[5])
    assert "has_work" not in text
    assert is_live or re.search(r"table_lock +[45] ", plumb("lock", "report").stderr)
