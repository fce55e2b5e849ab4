"""What -e takes, and `plumb list`."""

import os
import re
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from harness import (
    IS_ROOT, PARANOID, PLUMB, as_ordinary_user, build, needs_perf_6_1, needs_root, needs_tracing,
    needs_x86, plumb, run,
)

TRACEFS = Path("/sys/kernel/tracing")
IN_A_NAME = r"type|config|exclude_(?!callchain)\w+|precise_ip|pinned|exclusive|bp_type|\{ bp.*\}"
SKYLAKE = {"LIBPFM_FORCE_PMU": "skl"}

needs_uprobes = pytest.mark.skipif(
    not IS_ROOT or not Path("/sys/bus/event_source/devices/uprobe").exists(),
    reason="needs root and uprobes")


def attempt(*command, **variables):
    """Its messages, whether or not this machine can open the events."""
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          env={**os.environ, **variables}, timeout=60).stderr


def parse_attributes(text):
    tables = [table.split("-----")[0] for table in text.split("perf_event_attr:")[1:]]
    found = (re.findall(rf"^  ({IN_A_NAME}) +(\S+)(?: \(.*\))?$", table, re.M) for table in tables)
    return [{name: value for name, value in pairs if value != "0"} for pairs in found]


def attributes(events, **variables):
    return parse_attributes(attempt(PLUMB, "record", "-v", "-e", events, "true", **variables))


def perfs_attributes(events, **variables):
    run("perf", "version")
    text = attempt("perf", "stat", "-vv", "-e", events, "true", **variables)
    found = parse_attributes(text)
    assert found, text
    return found


def refusal(*flags, command=(PLUMB,), **variables):
    message = attempt(*command, "record", *flags, "touch", "ran", **variables)
    assert not Path("ran").exists(), message
    return message


def events_of_samples(tool=PLUMB):
    lines = run(tool, "script", "-F", "event").stdout.splitlines()
    return Counter(line.strip().removesuffix(":") for line in lines)


@needs_root
@pytest.mark.parametrize("events", [
    "instructions", "branch-misses:u", "r1a8:k", "rC0", "L1-dcache-load-misses", "l1d-misses",
    "LLC-stores", "dTLB-prefetch-misses", "branch-loads", "node-store-misses:h",
    "cs:G,cs:H,cs:uG,cs:I,cs:D,cs:e,cs:kp,faults:pp", "{cs:u,faults}:k,{cs:p,faults}:p",
    "named{cs,faults}:D,task-clock", "software/config=3/u,software/r2,config1=7/,cs/period=5/k",
    pytest.param("mem:0x1000,mem:4096/8:w:u,mem:0x1000:x,mem:0x1002/2:rw", marks=needs_x86),
    pytest.param("sched:sched_process_e?e*:k", marks=needs_tracing),
])
def test_attributes_are_perfs(events):
    ours = attributes(events)
    assert ours and ours == perfs_attributes(events)[: len(ours)]


def test_case_spaces_and_empty_items_do_not_matter():
    plumb("record", "-e", " ,{ CS : u , Page-Faults/ PERIOD = 2 ,name='a, b'/u }, ,", "true")
    assert plumb("evlist").stdout == "cs:u\na, b\n"


@pytest.fixture
def sysfs():
    """PMUs whose types no kernel has, and one that is the software PMU under another name."""
    files = {
        "core/type": 4000, "core/format/event": "config:0-7,32-35", "core/format/umask":
        "config:8-15", "core/format/edge": "config:18", "core/format/latency": "config1:0-15",
        "core/events/stalls": "event=0x1a2,umask=0x4", "core/events/stalls.unit": "turns",
        "core/events/slow": "event=0xcd,latency=?",
        "meter/type": 1, "meter/format/event": "config:0-7", "meter/cpumask": "0",
        "meter/events/pairs": "event=2", "meter/events/pairs.unit": "Pairs",
        "meter/events/pairs.scale": "5e-1",
    }
    for number in (0, 1):
        unit = f"uncore_box_{number}"
        files |= {f"{unit}/type": 4001 + number, f"{unit}/format/event": "config:0-7",
                  f"{unit}/events/reads": "event=0x3"}
    for name, text in files.items():
        path = Path("sys/bus/event_source/devices", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    return {"SYSFS_PATH": os.path.abspath("sys")}


@needs_root
@pytest.mark.parametrize("event", [
    "core/event=0xfff,umask=2,edge/", "core/stalls/u", "stalls", "core/event=stalls,latency=9/",
    "core/slow,latency=30/",
])
def test_terms_of_a_pmu_are_perfs(sysfs, event):
    assert attributes(event, **sysfs)[0] == perfs_attributes(event, **sysfs)[0]


def test_a_generic_event_can_be_for_one_kind_of_core(sysfs):
    assert attributes("core/instructions/", **sysfs)[0]["config"] == hex(4000 << 32 | 1)


@needs_root
def test_an_alias_has_its_unit_scale_and_cpus(sysfs):
    def rows(*flags):
        text = attempt(PLUMB, "stat", "-x,", *flags, "true", **sysfs)
        return [line.split(",") for line in text.splitlines()]

    pairs, faults = rows("-e", "meter/pairs/,page-faults")
    assert pairs[1:3] == ["Pairs", "meter/pairs/"] and 2 * float(pairs[0]) == int(faults[0]) > 0
    assert [row[0] for row in rows("-aA", "-e", "meter/pairs/")] == ["CPU0"]


@pytest.mark.skipif(not IS_ROOT or not Path("/sys/bus/event_source/devices/msr").exists(),
                    reason="needs root and the msr PMU")
def test_a_pmu_that_cannot_leave_guests_out_still_counts():
    assert int(plumb("stat", "-x,", "-e", "msr/tsc/", "true").stderr.split(",")[0]) > 0


def test_a_term_overrides_an_alias_wherever_it_stands(sysfs):
    assert attributes("core/umask=1,stalls/", **sysfs)[0]["config"] == "0x1000001a2"


@pytest.mark.parametrize("event", ["box/reads/", "uncore_box/event=3/", "*_box*/reads/", "reads"])
def test_a_name_stands_for_each_instance_of_a_pmu(sysfs, event):
    found = attributes(event, **sysfs)
    assert [(each["type"], each["config"]) for each in found] == [("4001", "0x3"), ("4002", "0x3")]


@needs_x86
@pytest.mark.parametrize("event, config", [
    ("br_inst_retired.near_call", "0x2c4"), ("BR_INST_RETIRED:NEAR_CALL:u", "0x2c4"),
    ("skl::uops_issued:any:c=2", "0x200010e"), ("uops_issued.any/period=9/u", "0x10e"),
])
def test_vendors_names(event, config):
    if "no event" in attempt(PLUMB, "list", "uops_issued", **SKYLAKE):
        pytest.skip("plumb was built without libpfm4")
    found = attributes(event, **SKYLAKE)[0]
    assert (found["type"], found["config"]) == ("4", config)


def test_libpfm_is_not_loaded_for_other_names():
    assert "libpfm" not in attempt(PLUMB, "record", "-e", "cs:u", "true", LD_DEBUG="files")


@pytest.mark.parametrize("events, words", [
    ("cylces", "Did you mean 'cycles'"), ("L1-dcache-laods:u", "Did you mean 'L1-dcache-loads'"),
    ("stals", "Did you mean 'stalls'"), ("croe/edge/", "Did you mean 'core'"),
    ("core/umsk=1/", "Did you mean 'umask'"), ("core/zzz=1/", "It has edge, event, latency"),
    ("core/umask=0x100/", "goes up to 0xff"), ("core/slow/", "needs a value for 'latency'"),
    ("core/stalls,slow/", "two events"), ("cs/period=x/", "'x'"), ("cs/period=0/", "from 1"),
    ("cs/period/", "needs a value"), ("cs/overwrite/", "'overwrite' is not supported"),
    ("cs/call-graph=all/", "fp, dwarf"), ("cs/call-graph=fp,stack-size=8/", "stack-size"),
    ("cs/period=1", "slash"), ("{cs", "brace"), ("cs}", "stray"), ("{}", "empty"),
    ("{cs,{faults}}", "another"), (" , ", "names no event"), ("cs:b", "'b'"), ("cs:pppp", "three"),
    ("mem:here", "address"), ("mem:8/0", "length"), ("mem:8:wx", "both"), ("mem:8:q", "access"),
    ("uprobe:/bin/sh", "BINARY:FUNCTION"), ("uprobe:no/file:f", "no/file"),
    ("duration_time", "plumb stat"), ("\x1b[2J", "\\x1b[2J"),
    pytest.param("sched:sched_swich", "Did you mean 'sched:sched_switch'", marks=needs_tracing),
    pytest.param("sched_switch", "Did you mean 'sched:sched_switch'", marks=needs_tracing),
    pytest.param("sched:sched_switch:y", "modifier 'y'", marks=needs_tracing),
    pytest.param("sched:zzz*", "'sched:zzz*' is unknown", marks=needs_tracing),
    pytest.param("mem:0x1001/4", "multiple", marks=needs_x86),
    pytest.param("mem:8,mem:16,mem:24,mem:32,mem:40", "debug registers", marks=needs_x86),
])
def test_mistakes_are_named(sysfs, events, words):
    assert words in refusal("-e", events, **sysfs)


def test_groups_are_stored_as_perf_has_them():
    flags = ["-e", "both{cs:u,faults:u},task-clock:u,{minor-faults,major-faults}:uW"]
    plumb("record", *flags, "true")
    expected = "both{cs:u,faults:u}\ntask-clock:u\n{minor-faults,major-faults}\n"
    assert plumb("evlist", "-g").stdout == run("perf", "evlist", "-g").stdout == expected


def test_terms_reach_the_recorder():
    plumb("record", "-e", "cs/period=7,call-graph=fp/u,faults/freq=11/u", "true")
    switches, faults = plumb("evlist", "-v").stdout.splitlines()
    assert "sample_freq }: 7," in switches and "CALLCHAIN" in switches
    assert "sample_freq }: 11," in faults and "freq: 1" in faults and "CALLCHAIN" not in faults


@needs_tracing
def test_filters_are_for_the_last_list_and_add_up():
    writes = "syscalls:sys_enter_write"
    plumb("record", "-e", f"{writes}/name=all/", "-e", f"{writes}/name=some/", "--filter",
          "count > 1", "--filter", "count < 4", "--exclude-perf", "sh", "-c",
          "printf a; printf ab; printf abc; printf abcd")
    assert events_of_samples() == {"all": 4, "some": 2}
    assert "fd, buf, count" in refusal("-e", writes, "--filter", "cont > 1")
    assert "not a tracepoint" in refusal("-e", "cs", "--filter", "count > 1")
    assert "must follow" in refusal("--exclude-perf", "-e", writes)


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    return build("probed.cpp", "-no-pie", cc="g++", name=tmp_path_factory.mktemp("a b") / "probed")


@needs_x86
def test_a_breakpoint_sees_each_write(probed):
    address = re.search(r"(\w+) B watched", run("nm", probed).stdout)[1]
    plumb("record", "-e", f"mem:0x{address}/8:w/name=writes/u", probed)
    assert events_of_samples() == {"writes": 5}


def probes_of(pid):
    return re.findall(rf"plumb_{pid}/\w+", (TRACEFS / "uprobe_events").read_text())


def wait_for(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@needs_uprobes
def test_uprobes_see_each_call_in_children_too(probed):
    names = [f"uprobe:{probed}:shapes::area", f"uprobe:{probed}:shapes::pair<int, char>:u",
             f"uretprobe:{probed}:twice"]
    with subprocess.Popen([PLUMB, "record", "-q", "-e", ",".join(names), probed]) as recorder:
        assert recorder.wait() == 0
    assert not probes_of(recorder.pid)
    assert events_of_samples() == events_of_samples("perf") == dict(zip(names, (10, 5, 6)))
    returned = re.findall(r"retval=(\w+)", plumb("script").stdout)
    assert [int(value, 16) for value in returned] == [0, 2, 4, 6, 8, 42]
    assert "Did you mean 'twice'" in refusal("-e", f"uprobe:{probed}:twise")


@needs_uprobes
@needs_x86
def test_a_function_that_only_chooses_another_is_refused():
    assert "only chooses" in refusal("-e", "uprobe:libc:strlen")


@needs_uprobes
def test_no_uprobe_outlives_a_killed_recorder(probed):
    command = [PLUMB, "record", "-e", f"uprobe:{probed}:twice", "sh", "-c", "touch ran; sleep 60"]
    with subprocess.Popen(command, start_new_session=True) as recorder:
        try:
            wait_for(Path("ran").exists)
            assert probes_of(recorder.pid)
        finally:
            os.killpg(recorder.pid, signal.SIGKILL)
    wait_for(lambda: not probes_of(recorder.pid))


@needs_uprobes
def test_uprobes_without_an_owner_are_swept_up(probed):
    plumb("list", "sched:sched_switch")
    fd = os.open(TRACEFS / "uprobe_events", os.O_WRONLY | os.O_APPEND)
    os.symlink(probed, "link")
    os.write(fd, f"p:plumb_{os.getpid()}/probe0 {os.getcwd()}/link:0x1000\n".encode())
    os.close(fd)
    assert probes_of(os.getpid())
    plumb("record", "-e", f"uprobe:{probed}:twice", "true")
    assert not probes_of(os.getpid())


@needs_root
@pytest.mark.skipif(PARANOID != 2, reason="needs kernel.perf_event_paranoid to be 2")
@pytest.mark.parametrize("flags, words", [
    ("-e cs:k", "perf_event_paranoid=1"), ("-e cs -a", "perf_event_paranoid=0"),
    (f"-e cs -p {os.getpid()}", "Run as root"), ("-e sched:sched_switch", "Run as root, or: sudo"),
])
def test_an_ordinary_user_is_told_what_to_do(flags, words):
    assert words in refusal(*flags.split(), command=as_ordinary_user())


@needs_tracing
def test_tracefs_is_mounted_if_it_is_absent_and_that_is_allowed():
    def without_tracefs(*command):
        script = 'umount -a -t tracefs,debugfs; exec "$@" list "sched:*"'
        return ["unshare", "-m", "sh", "-c", script, "-", *command]

    if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
        pytest.skip("mount namespaces are not allowed")
    assert "sched_switch" in run(*without_tracefs(PLUMB)).stdout
    assert "sudo mount -t tracefs" in attempt(*without_tracefs(*as_ordinary_user()))


@needs_tracing
@pytest.mark.parametrize("choice", ["hw", "sw", "cache", "sched:*wak*", "-switch", "tracepoint"])
@needs_perf_6_1
def test_list_is_perfs(choice):
    theirs = run("perf", "list", "--", choice).stdout.splitlines()
    assert plumb("list", "--", choice).stdout.splitlines() == [
        line for line in theirs if line.endswith("event]") and "PMU" not in line]


def test_list_shows_what_sysfs_has(sysfs):
    lines = plumb("list", "--details", "STALLS", env={**os.environ, **sysfs}).stdout.splitlines()
    assert lines[:2] == [f"  {'core/stalls/':50} [Kernel PMU event]",
                         "        core/event=0x1a2,umask=0x4/"]
    assert plumb("list", "--raw-dump", "sw").stdout.startswith("alignment-faults bpf-output ")
    assert "no event" in plumb("list", "no-such-thing").stderr
