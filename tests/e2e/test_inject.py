"""inject: what it writes, perf must read."""

import os
import re
from pathlib import Path

import pytest
from harness import (
    PLUMB, RECORDINGS, SHAPES, WORKLOADS, assert_true, build, build_id, needs_root, needs_shared,
    needs_tracing, parse_stacks, perf_record, plumb, record, run, sample_count, stacks,
)
from synthetic import BYTE_ORDERS, CALLCHAIN, PLAIN, USER_PART, Program

CALLS = "raw_syscalls:sys_enter,raw_syscalls:sys_exit"


def shell(script):
    return run("bash", "-eo", "pipefail", "-c", script, PLUMB)


def milliseconds_under(text, function):
    blocks = [block.split() for block in text.split("\n\n")]
    return sum(int(words[0]) for words in blocks if function in words) / 1e6


@needs_root
def test_merged_calls_have_the_entry_s_time_and_stack_and_their_duration():
    plumb("record", "-g", "-e", CALLS, "-o", "raw.data", build("waits.c"))
    assert "left out 1 system call" in plumb("inject", "--trace", "-i", "raw.data", "-o",
                                             "perf.data").stderr
    halves = re.findall(r"([\d.]+): +raw_syscalls:sys_(\w+)",
                        plumb("script", "-i", "raw.data", "--ns", "-F", "time,event").stdout)
    pairs = [(entry, str(int(exit.replace(".", "")) - int(entry.replace(".", ""))))
             for (entry, kind), (exit, _) in zip(halves, halves[1:]) if kind == "enter"]
    for tool in (PLUMB, "perf"):
        merged = run(tool, "script", "-i", "perf.data", "--ns", "-F", "time,period").stdout
        assert re.findall(r"([\d.]+): +(\d+)", merged) == pairs
        text = run(tool, "script", "-i", "perf.data", "-F", "period,ip,sym").stdout
        assert milliseconds_under(text, "long_naps") >= 600
        assert milliseconds_under(text, "short_naps") >= 200
    assert re.search(r"%.*\[\.\] long_naps", plumb("report", "--stdio").stdout)
    shell('cat raw.data | "$0" inject --trace | "$0" inject -i - -o again.data')
    assert plumb("script", "-i", "again.data").stdout == plumb("script").stdout
    assert "merged already" in plumb("inject", "--trace", "-o", "x", status=1).stderr


@needs_root
def test_merging_perf_s_raw_copies_and_unwinding_them_at_once():
    run("perf", "record", "-q", "--no-bpf-event", "-e", CALLS, "-c", 1, "--call-graph", "dwarf",
        "-m", 1024, "-o", "raw.data", build("traced.c"), "interrupted")
    plumb("inject", "--trace", "--convert-callchain", "-i", "raw.data", "-o", "perf.data")
    text = run("perf", "script", "-i", "perf.data", "-F", "period,ip,sym").stdout
    assert milliseconds_under(text, "main") > 30


@needs_root
def test_a_sample_of_the_calls_is_refused():
    plumb("record", "-e", CALLS, "-c", 3, "true")
    assert "only a sample" in plumb("inject", "--trace", "-o", "x", status=1).stderr
    assert not Path("x").exists()


def test_converted_stacks_are_the_same_and_small():
    perf_record("-e", "cpu-clock", "--call-graph", "dwarf,16384", build("shapes.c"), 0.06)
    plumb("inject", "--convert-callchain", "-o", "small.data")
    assert os.path.getsize("small.data") < os.path.getsize("perf.data") / 20
    assert stacks("-i", "small.data") == stacks()
    assert_true(stacks("-i", "small.data"), SHAPES)
    theirs = parse_stacks(run("perf", "script", "-i", "small.data", "-F", "ip,sym").stdout)
    assert_true(theirs, ["in_alloca with_alloca main", "in_noreturn finish ends_in_call main"])


@pytest.mark.parametrize("output", ["-o perf.data", "> perf.data"])
def test_build_ids_let_a_replaced_binary_keep_its_names(output):
    program = build("deep.c")
    built = build_id(program)
    shell(f"perf record -q --no-bpf-event -e cpu-clock -o - {program} 2 0.1"
          f' | "$0" inject -b {output}')
    for tool in (PLUMB, "perf"):
        assert f"{built} {program}" in run(tool, "buildid-list", "-i", "perf.data").stdout
    build("threads.c", name=program)
    assert "burn_left" in plumb("script").stdout


@pytest.mark.parametrize("order", BYTE_ORDERS)
def test_byte_order_and_what_plumb_does_not_know_are_kept(order, tmp_path):
    program = Program(tmp_path)
    recording = program.recording(order, fields=PLAIN | CALLCHAIN)
    recording.features[200] = b"a later feature\0"
    recording.add(99, b"a later record\0\0")
    recording.sample(program.main, period=7, chain=[USER_PART, program.main, program.start + 1])
    recording.write("in.data")
    plumb("inject", "-b", "-i", "in.data", "-o", "perf.data")
    written = Path("perf.data").read_bytes()
    assert written[:8] == Path("in.data").read_bytes()[:8]
    assert b"a later feature" in written and b"a later record" in written
    assert plumb("script").stdout == plumb("script", "-i", "in.data").stdout
    assert build_id(program.path) in plumb("buildid-list").stdout


@needs_shared
@pytest.mark.parametrize("name", [
    "ppc32be/shapes-dwarf", "ppc32be/sched", "armhf/sched", "armhf/shapes-g-zstd",
    "arm64/shapes-pipe",
])
def test_board_recordings_as_files_and_pipes(name):
    data = RECORDINGS / f"boards/{name}.data"
    flags = f"-f --symfs {data.parent / 'sysroot'}"
    shell(f'"$0" inject --convert-callchain {flags} -i {data} -o perf.data')
    shell(f'"$0" inject --convert-callchain {flags} -i {data} >pipe.data')
    assert sample_count("perf") == sample_count(data=data)
    if name != "ppc32be/sched":  # perf reads no pipe of tracepoints in the other byte order
        piped = shell("cat pipe.data | perf script -G -F tid -i -").stdout
        assert len(piped.splitlines()) == sample_count(data=data)
    for written in ("perf.data", "pipe.data"):
        assert plumb("script", *flags.split(), "-i", written).stdout == plumb(
            "script", *flags.split(), "-i", data).stdout


def test_a_recording_can_replace_itself_and_a_failure_leaves_it():
    plumb("record", "-g", "-z", "-e", "cpu-clock", build("deep.c"), 2, 0.05)
    before = plumb("script").stdout
    plumb("inject", "-o", "perf.data")
    assert plumb("script").stdout == before
    assert "lacks raw_syscalls" in plumb("inject", "--trace", "-o", "perf.data", status=1).stderr
    assert "No space" in plumb("inject", "-o", "/dev/full", status=1).stderr
    assert plumb("script").stdout == before


def test_a_recorded_path_cannot_lead_out_of_the_cache():
    program = Program(Path.cwd())
    recording = program.recording()
    recording.map(f"/../..{program.path}", program.address, program.size, program.offset)
    recording.sample(program.main)
    recording.write()
    plumb("--buildid-dir", "a/b/cache", "inject", "-b", "-i", "perf.data", "-o", "out.data")
    assert [str(path) for path in Path("a").glob("**/elf")] == [
        f"a/b/cache/[other]/{build_id(program.path)}/elf"]


def test_perf_names_generated_code_after_jit():
    record("node", "--perf-prof", WORKLOADS / "generated.js", 0, flags=["--all-user"])
    plumb("inject", "--jit", "-i", "perf.data", "-o", "jit.data")
    ours = plumb("script", "-F", "ip,sym").stdout
    assert plumb("script", "-F", "ip,sym", "-i", "jit.data").stdout == ours
    perfs = run("perf", "script", "-F", "ip,sym", "-i", "jit.data").stdout
    assert perfs.count("innerSpin") == ours.count("innerSpin") > 10


@needs_tracing
def test_switches_take_the_periods_of_sched_stat():
    """Few kernels have sched_stat_sleep, and sched_stat_runtime goes the same way."""
    plumb("record", "-e", "sched:sched_switch,sched:sched_stat_runtime", "-g",
          "sh", "-c", "sleep 0.01; sleep 0.01")
    plumb("inject", "-s", "-i", "perf.data", "-o", "merged.data")
    expected, switched = [], set()
    text = plumb("script", "-G", "--ns", "-F", "tid,time,period,event,trace").stdout
    for line in text.splitlines():
        tid, time, period, event = line.split()[:4]
        if "sched_switch" in event:
            switched.add(tid)
        elif (subject := re.search(r" pid=(\d+)", line)[1]) in switched:
            expected += [subject, time, period, "sched:sched_switch:"]
    assert expected and expected == run(
        "perf", "script", "-i", "merged.data", "-G", "--ns", "-F", "tid,time,period,event"
    ).stdout.split()


def test_build_ids_go_into_mappings_and_can_be_given():
    program = build("deep.c")
    perf_record("-B", program, 2, 0.05)
    for flags, wanted in [([], build_id(program)),
                          ([f"--known-build-ids=abcd12 {program}"], "abcd12")]:
        plumb("inject", "--mmap2-buildid-all", *flags, "-i", "perf.data", "-o", "ids.data")
        assert f"<{wanted}>]: r-xp {program}" in run("perf", "script", "--show-mmap-events", "-i",
                                                     "ids.data").stdout


def test_the_files_of_jit_give_names_when_the_jitdump_has_gone():
    perf_record("-k", "mono", "node", "--perf-prof", WORKLOADS / "generated.js", 0)
    plumb("inject", "--jit", "-i", "perf.data", "-o", "jit.data")
    named = plumb("script", "-F", "ip,sym").stdout.count("innerSpin")
    [jitdump] = Path().glob("jit-*.dump")
    jitdump.unlink()
    assert plumb("script", "-F", "ip,sym", "-i", "jit.data").stdout.count("innerSpin") == named > 10
