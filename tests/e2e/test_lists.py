"""evlist and buildid-list print what perf does."""

import os
import re

import pytest
from harness import (
    RECORDINGS, build, build_id, needs_perf_6_1, needs_shared, perf_record, plumb, record, run,
)

LISTS = [["evlist"], ["evlist", "-F"], ["evlist", "-v"], ["evlist", "-g"], ["buildid-list"],
         ["buildid-list", "-H"]]


def assert_as_perf(data, lists=LISTS):
    for words in lists:
        theirs = run("perf", *words, "-f", "-i", data).stdout.splitlines()
        ours = plumb(*words, "-f", "-i", data).stdout.splitlines()
        if "-v" in words:  # perf 6.1 does not name these numbers, and leaves out a 0
            ours = [re.sub(r" \([\w:]+\)", "", re.sub(r"\b(type|config): 0( \(.*?\))?, ", "", line))
                    for line in ours]
        assert ours and ours == [line for line in theirs if not line.startswith("# Tip")], words


@needs_perf_6_1
def test_a_recording_by_perf():
    events = "{cpu-clock,page-faults/period=7/},task-clock,named{cs,minor-faults}"
    perf_record("-e", events, build("deep.c"), 2, 0.05)
    assert_as_perf("perf.data")
    assert plumb("evlist", "-g").stdout.count("{") == 2


@needs_perf_6_1
def test_a_recording_by_plumb_and_its_pipe():
    program = build("deep.c")
    record(program, 2, 0.05)
    assert_as_perf("perf.data")
    with open("pipe.data", "wb") as pipe:
        record(program, 2, 0.05, flags=["-o", "-"], stdout=pipe)
    with open("pipe.data", "rb") as pipe:
        assert f"{build_id(program)} {program}\n" in plumb("buildid-list", "-i-", stdin=pipe).stdout


@needs_shared
@pytest.mark.parametrize("name", [
    "public/quipper/perf.data.group_desc-4.14", "public/quipper/perf.data.armv7-3.4",
    "boards/ppc32be/sched.data", "boards/armhf/shapes-pipe.data"])
@needs_perf_6_1
def test_recordings_from_elsewhere(name):
    assert_as_perf(RECORDINGS / name)


def test_the_id_of_a_file_or_of_the_kernel():
    program = build("library.c", "-shared")
    assert plumb("buildid-list", "-i", program).stdout == build_id(program) + "\n"
    assert_as_perf(program, [["buildid-list"]])
    run("objcopy", "-R", ".note.gnu.build-id", program)
    assert "no build id" in plumb("buildid-list", "-i", program, status=1).stderr
    if os.path.exists("/sys/kernel/notes"):
        assert_as_perf("absent", [["buildid-list", "-k"]])


def test_groups_take_no_details():
    assert "--group" in plumb("evlist", "-g", "-v", status=129).stderr
