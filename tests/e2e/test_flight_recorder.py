"""record --overwrite and --switch-output, and inject --time."""

import os
import re
import signal
import time
from collections import Counter
from pathlib import Path

import pytest
from harness import (
    PLUMB, build, descent, folded, judge, needs_root, needs_tracing, parse_stacks, plumb, record,
    run, running, sample_count, stacks,
)


def dated_files():
    found = sorted(map(str, Path().glob("perf.data.*")))
    assert all(re.fullmatch(r"perf\.data\.\d{16}", name) for name in found)
    return found


def times_in(name):
    return [float(time) for time in plumb("script", "-i", name, "-G", "--ns", "-F", "time")
            .stdout.replace(":", "").split()]


def assert_named(found):
    verdicts = sum(judge(found, descent(20)).values(), Counter())
    # The others are in the workload's clock, which some systems read slowly.
    assert set(verdicts) == {"whole"} and verdicts["whole"] > len(found) / 5


def await_files(count):
    deadline = time.monotonic() + 30
    while len(list(Path().glob("perf.data." + "[0-9]" * 16))) < count:
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("flags", [[], pytest.param(["--overwrite"], marks=pytest.mark.threaded),
                                   ["--ptrace", "--overwrite", "-z"]])
def test_each_signal_gives_a_file_that_stands_alone(flags):
    with open("said", "w") as said, running(
            PLUMB, "record", "-g", "--switch-output", *flags, "sh", "-c",
            f"echo; exec {build('deep.c')} 20 60", stderr=said) as recorder:
        recorder.stdout.readline()
        for count in (1, 2):
            time.sleep(0.3)
            assert Path("perf.data").exists() == (not flags)
            recorder.send_signal(signal.SIGUSR2)
            await_files(count)
        time.sleep(0.3)
        recorder.terminate()
        recorder.wait()
    files = dated_files()
    assert re.findall(r"Dump (\S+)", Path("said").read_text()) == files and len(files) == 3
    for name in files:
        assert_named(stacks("-i", name))
        assert plumb("buildid-list", "-i", name).stdout.count("/deep") == 1
    assert_named(parse_stacks(run("perf", "script", "-i", files[1], "-F", "ip,sym").stdout))
    times = [time for name in files for time in times_in(name)]
    assert times == sorted(set(times))
    assert f"({len(times)} samples)" in Path("said").read_text()


def test_only_the_recent_past_is_kept():
    said = record(build("deep.c"), 300, 0.8,
                  flags=["-g", "--overwrite=4K", "--no-buffering"]).stderr
    assert 20 < sample_count() < int(re.search(r"\((\d+) samples", said)[1]) / 2
    assert sum("main" in stack for stack in stacks()) > 0.9 * sample_count()
    assert not dated_files()


@needs_root
def test_a_thread_that_hangs_is_in_each_file():
    plumb("record", "--off-cpu", "--switch-output=1s", "sleep", 1.3)
    waited = [sum(folded("--wall", "-i", name).values()) / 1e9 for name in dated_files()]
    assert len(waited) == 2 and waited[0] > 0.9 and sum(waited) == pytest.approx(1.3, abs=0.15)


def test_sizes_and_the_number_of_files():
    program = build("deep.c")
    said = record(program, 100, 0.6, flags=["-g", "--switch-output=100K",
                                            "--switch-max-files", 2]).stderr
    dumped = re.findall(r"Dump (\S+)", said)
    assert len(dumped) > 2 and dated_files() == dumped[-2:]
    said = record(program, 100, 60, flags=["-g", "--max-size", "100K"]).stderr
    assert "--max-size" in said and 100 << 10 < os.path.getsize("perf.data") < 4 << 20


@needs_tracing
def test_an_event_asks_for_a_file():
    record("sh", "-c", "umask 1; sleep 0.3",
           flags=["--overwrite", "--switch-output-event", "syscalls:sys_enter_umask"])
    assert ["umask" in plumb("script", "-i", name).stdout for name in dated_files()] == [
        True, False]


def test_a_date_alone():
    record("true", flags=["--timestamp-filename", "--tail-synthesize"])
    assert len(dated_files()) == 1 and not Path("perf.data").exists()


@pytest.mark.parametrize("flags, cause", [
    ("--switch-output=5", "'5'"), ("--max-size 0K", "'0K'"), ("--switch-max-files 2", "Add that"),
    ("--switch-output -o -", "plain file"), ("--overwrite --heap", "whole run"),
    ("--overwrite -o no/folder", "no/folder"),
])
def test_mistakes_are_told_at_once(flags, cause):
    assert cause in plumb("record", *flags.split(), "touch", "ran", status=None).stderr
    assert not Path("ran").exists()


def test_inject_keeps_a_range_of_time():
    record(build("deep.c"), 2, 0.3)
    times = times_in("perf.data")
    chosen = f"{times[100]:.9f},{times[299]:.9f}"
    plumb("inject", "--time", chosen, "-o", "part.data")
    assert times_in("part.data") == times[100:300] and sample_count("perf", "part.data") == 200
    assert stacks("-i", "part.data") == stacks("--time", chosen)
    assert 50 < len(stacks("-i", "part.data", "--time", "50%/2")) < 150


@needs_root
def test_inject_keeps_that_part_of_a_wait():
    plumb("record", "--off-cpu", "sleep", 0.3)
    plumb("inject", "--time", "30%-60%", "-o", "part.data")
    assert folded("--wall", "-i", "part.data") == folded("--wall", "--time", "30%-60%")
