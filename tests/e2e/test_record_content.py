"""What the flags of `record` put in a recording, as perf reads it, and when they record."""

import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    PLUMB, assert_true, build, descent, needs_root, needs_tracing, needs_x86, plumb, record, run,
    running, sample_count, stacks,
)


def perf_script(*flags):
    done = run("perf", "script", *flags)
    assert not done.stderr
    return done.stdout


def assert_same_words(*flags):
    ours = plumb("script", *flags).stdout
    assert ours.split() and ours.split() == perf_script(*flags).split()
    return ours


def test_data_addresses_and_weights():
    plumb("record", "-e", "page-faults:u", "-c", 1, "-d", "-W", "--code-page-size", "true")
    text = assert_same_words("-F", "addr,weight,code_page_size")
    assert len({line.split()[0] for line in text.splitlines()}) > 10
    assert "|OP N/A|LVL" in plumb("script", "-F", "data_src").stdout
    assert re.search(r"rw-p", perf_script("--show-mmap-events"))


@needs_x86
def test_registers_stay_when_stacks_are_unwound():
    record(build("deep.c"), 2, 0.1, flags=["-g", "--user-regs=ip,sp", "--intr-regs=ip"])
    assert_true(stacks(), descent(2))
    for line in assert_same_words("-G", "-F", "ip,iregs").splitlines():
        assert line.split()[-1] == "IP:0x" + line.split()[0]
    assert "SP:0x7" in assert_same_words("-G", "-F", "uregs")
    assert "AX" in plumb("record", "--user-regs=?", status=None).stderr.upper()


def test_switch_events():
    record("sh", "-c", "sleep 0.01; sleep 0.01", flags=["--switch-events"])
    text = assert_same_words("--show-switch-events", "-F", "tid")
    assert text.count("PERF_RECORD_SWITCH OUT") >= 2 and text.count("PERF_RECORD_SWITCH IN") >= 2


@needs_root
@pytest.mark.parametrize("flag, mode", [("--all-user", "U"), ("--all-kernel", "K")])
def test_one_privilege_level(flag, mode):
    record("dd", "if=/dev/zero", "of=/dev/null", "count=300000", flags=[flag])
    assert set(perf_script("-F", "misc").split()) == {mode}


@needs_root
def test_namespaces_and_cgroups():
    record(build("deep.c"), 2, 0.05, flags=["--namespaces", "--all-cgroups"])
    inode = os.stat("/proc/self/ns/net").st_ino
    assert f"{inode:#x}" in perf_script("--show-namespace-events")
    own = re.search("^0::(.*)", Path("/proc/self/cgroup").read_text(), re.M)[1]
    assert own in plumb("report", "--stdio", "-s", "cgroup").stdout


def test_the_time_of_day():
    before = time.time()
    record(build("deep.c"), 2, 0.05, flags=["-k", "boottime"])
    day, clock = assert_same_words("-F", "tod").split()[:2]
    assert abs(time.mktime(time.strptime(f"{day} {clock[:8]}", "%Y-%m-%d %H:%M:%S")) - before) < 60


def test_control_turns_a_recording_on_and_off():
    os.mkfifo("ctl")
    os.mkfifo("ack")
    with running(build("deep.c"), 2, 60) as workload, \
            open("ctl", "r+b", 0) as control, open("ack", "r+b", 0) as answers:
        def tell(word):
            control.write(f"{word}\n".encode())
            assert answers.read(5).startswith(b"ack\n")
            return time.monotonic()

        recorder = subprocess.Popen([PLUMB, "record", "-q", "-e", "cpu-clock", "-D", "-1", "-p",
                                     str(workload.pid), "--control", "fifo:ctl,ack"])
        start = tell("ping")
        time.sleep(0.1)
        tell("enable")
        time.sleep(0.2)
        end = tell("disable")
        time.sleep(0.1)
        tell("stop")
        assert recorder.wait(60) == 0
    times = [float(word.rstrip(":")) for word in plumb("script", "-F", "time").stdout.split()]
    assert len(times) > 20 and start + 0.1 <= times[0] and times[-1] <= end


def test_ranges_of_delay():
    record(build("deep.c"), 2, 0.6, flags=["-D", "50-150,400-500"])
    times = [float(word.rstrip(":")) for word in plumb("script", "-F", "time").stdout.split()]
    assert max(later - earlier for earlier, later in zip(times, times[1:])) > 0.15


@pytest.mark.parametrize("flags", [
    "-z=1 --aio --threads",
    "--call-graph dwarf,8192 --aio -z --sample-cpu",
    pytest.param("--call-graph dwarf,8192 --switch-events --event sched:sched_switch --aio "
                 "--compression-level=3 --sample-cpu --mmap-pages 16M", marks=needs_tracing),
])
def test_the_lines_of_hotspot_and_cargo_flamegraph(flags):
    record(build("deep.c"), 2, 0.1, flags=["-g", "-F 1000", *flags.split()])
    assert_true(stacks(), descent(2))
    assert sample_count("perf") == sample_count()


def test_a_refusal_says_which_kind_it_is():
    assert "Did you mean --switch-events?" in plumb("record", "--swich-events", status=129).stderr
    assert "it is perf's, and plumb does not" in plumb("record", "--aux-sample", status=129).stderr
    assert "'absent'" in plumb("record", "-e", "absent/event=1/", "true", status=1).stderr
