"""Files and pipes, both ways, with the newest perf."""

import re
import shlex

import languages
import pytest
from harness import (
    PLUMB, WORKLOADS, assert_true, build, descent, need, needs_bpf, needs_root, parse_stacks,
    plumb, record, run, running, sample_count, stacks,
)

NAPS = "echo; while :; do sleep 0.02; done"


def shell(*commands):
    return run("bash", "-o", "pipefail", "-c",
               " | ".join(shlex.join(map(str, command)) for command in commands))


@pytest.mark.parametrize("flags", [["-g"], ["-g", "-z"],
                                   pytest.param(["--off-cpu"], marks=needs_root)])
def test_it_reads_our_files_and_pipes(perf, flags):
    command = [build("deep.c"), 2, 0.2]
    record(*command, flags=flags)
    assert sample_count(perf) == sample_count()
    for done in (run(perf, "script", "-F", "ip,sym"),
                 shell([PLUMB, "record", "-q", "-o", "-", *flags, *command],
                       [perf, "script", "-i", "-", "-F", "ip,sym"])):
        assert done.stderr == ""
        assert_true(parse_stacks(done.stdout), descent(2))


def test_it_reads_files_with_names_of_generated_code(perf):
    record(build("writes_map.c"), "late")
    assert run(perf, "report", "--stdio", "--header").stderr == ""
    assert sample_count(perf) == sample_count()


@pytest.mark.parametrize("flags", [[], ["-z"]])
def test_we_read_its_files_and_pipes(perf, flags):
    command = [perf, "record", "-q", "--call-graph", "dwarf", *flags]
    workload = [build("deep.c"), 2, 0.2]
    run(*command, "-o", "perf.data", *workload)
    assert_true(stacks(), descent(2))
    for output in ("-", "perf.data"):
        shell([*command, "-o", "-", *workload], [PLUMB, "inject", "-o", output], ["tee", "pipe"])
        name = "pipe" if output == "-" else output
        assert_true(stacks("-i", name), descent(2))
        assert run(perf, "script", "-i", name).stderr == ""


def test_its_injected_jit_files(perf):
    need("node")
    run(perf, "record", "-q", "-k", "mono", "-o", "raw.data", "node", "--perf-prof",
        WORKLOADS / "generated.js", 0)
    run(perf, "inject", "--jit", "-i", "raw.data", "-o", "perf.data")
    done = plumb("report", "--stdio")
    assert "innerSpin" in done.stdout and "replaced" not in done.stderr


@needs_bpf
def test_it_reads_the_native_frames_of_python(perf):
    languages.check_perf_reads_native_frames(perf, "/usr/bin/python3", languages.FRAMES_PY,
                                             "shapes")


@pytest.mark.parametrize("line", [
    "script", "script -G --show-task-events --show-mmap-events --show-switch-events --reltime",
    "script -G -F +addr,+data_src,+weight,+insn,+insnlen,+dsoff", "script -F comm,pid,ip,sym,dsoff",
    "script -G --deltatime -F tid,time,ip,iregs", "report --stats", "evlist -v",
])
def test_outputs_that_tools_parse_have_the_same_bytes(perf, line):
    record(build("deep.c", "-static"), 2, 0.1,
           flags=["-g", "-d", "-W", "--all-user", "--switch-events", "--intr-regs=ip,sp"])
    words = line.split() + ["-S", "burn_left"] * line.startswith("script")
    assert "" != plumb(*words).stdout == run(perf, *words).stdout


@needs_root
@pytest.mark.parametrize("recorder", ["perf", "plumb"])
def test_sched_has_its_numbers(perf, recorder):
    """Of a thread that outlasts the recording, as perf forgets those that end."""
    with running("sh", "-c", f"cp /bin/sh napper; exec ./napper -c '{NAPS}'") as napper:
        napper.stdout.readline()
        run(perf if recorder == "perf" else PLUMB, "sched", "record", "-o", "perf.data", "sleep", 1)
    for view in (["latency", "-p"], ["timehist"]):
        ours, theirs = ([re.findall(r"[\d.]+", line) for line in
                         run(tool, "sched", "-i", "perf.data", *view).stdout.splitlines()
                         if re.search(rf"napper[:[]{napper.pid}\b", line)]
                        for tool in (PLUMB, perf))
        assert ours and ours == theirs


@needs_root
def test_lock_has_its_numbers(perf):
    run(perf, "lock", "record", "-o", "perf.data", "-a", "sh", "-c",
        "for i in $(seq 300); do /bin/true & /bin/true; done")
    ours, theirs = (sorted(line.split(",")[:4] for line in
                           run(tool, "lock", "contention", "-q", "-x,", "-l", "-i", "perf.data")
                           .stderr.splitlines() if line[:1].isdigit()) for tool in (PLUMB, perf))
    assert ours and ours == theirs
