"""Code that is mapped again, moved, generated, or whose records are lost."""

import os
import re
import shutil
import signal
import time
from collections import Counter
from pathlib import Path

import pytest
from harness import (
    PLUMB, as_nobody, assert_true, build, folded, needs_root, needs_x86, perf_record, plumb, record,
    rows_by_symbol, run, running, stacks,
)
from synthetic import IN_KERNEL, PID, Program, Recording, padded

CONTAINER = ["unshare", "-mpf", "--mount-proc", "sh", "-c",
             'exec 3<"$1" && mount -t tmpfs none /tmp && cd /tmp && shift && '
             'exec /proc/self/fd/3 "$@"', "-"]


def build_library(inner):
    return build("library.c", "-shared", "-fPIC", f"-DINNER={inner}", "-DTURNS=20000",
                 name=f"lib{inner}.so")


def test_lost_mappings_give_no_wrong_names():
    command = [build("remaps.c"), "turns", 2.5, build_library("in_a"), build_library("in_b")]
    with running(PLUMB, "record", "-q", "-g", "-F", 1999, *command) as recorder:
        time.sleep(0.3)
        recorder.send_signal(signal.SIGSTOP)
        time.sleep(1.5)
        recorder.send_signal(signal.SIGCONT)
        assert recorder.wait(60) == 0
    found = stacks()
    leaves = Counter(stack[0] for stack in found if stack)
    unplaced = [stack for stack in found if stack == ["[unknown]", "[cut: mappings unknown]"]]
    assert len(unplaced) > 20 and leaves["in_a"] == pytest.approx(leaves["in_b"], abs=45)
    assert_true(found, ["own_work main"])
    assert any(stack[:1] == ["in_a"] for stack in found[-500:])
    for command in ("report", "script", "export"):
        said = plumb(command).stderr
        assert "records of mappings and tasks were lost" in said
        assert not re.search(r"\d{4} samples \(", said), "those records are counted as samples"
    assert "mappings-lost" in plumb("doctor", "-i", "perf.data", "--json").stdout


@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")
def test_a_loss_that_the_kernel_never_tells_of():
    """It would with the next record on that CPU."""
    turns = f"{build('remaps.c')} turns 1.5 {build_library('in_a')} {build_library('in_b')}"
    said = record("taskset", "-c", 0, "sh", "-c",
                  f"kill -STOP $PPID; taskset -c 1 {turns}; kill -CONT $PPID").stderr
    assert int(re.search(r"Lost (\d+) records of mappings", said)[1]) > 0
    assert "records of mappings and tasks were lost" in plumb("report").stderr


def test_a_place_that_perf_may_have_lost_track_of(tmp_path):
    program = Program(tmp_path)
    recording = program.recording()
    for path in (shutil.copy(program.path, tmp_path / "other"), program.path):
        recording.map(str(path), program.address, program.size, program.offset)
    recording.sample(program.main)
    recording.add_timed(2, recording.words([100, 7]))
    recording.sample(program.main)
    recording.write()
    assert plumb("script", "-F", "ip,sym").stdout.split()[1::2] == ["main", "[unknown]"]


@pytest.mark.parametrize("attaches", [False, True])
@pytest.mark.parametrize("in_library", [False, True])
def test_text_that_has_moved(in_library, attaches):
    command = [build("remaps.c"), "move", 60 if attaches else 0.2,
               *[build_library("inner")] * in_library]
    if attaches:
        with running(*command) as target:
            assert target.stdout.readline() == "moved\n"
            plumb("record", "-g", "-e", "cpu-clock", "-p", target.pid, "sleep", 0.2)
    else:
        record(*command)
    truth = "inner work main" if in_library else "own_work main"
    assert_true(stacks(), [truth])
    assert truth.split()[0] in run("perf", "script").stdout


def test_moved_text_in_perfs_recording():
    perf_record("--call-graph", "dwarf", build("remaps.c"), "move", 0.2)
    assert_true(stacks(), ["own_work main"])


def names_by_caller():
    return Counter((caller, stack[0]) for stack in stacks() for caller in stack
                   if caller.startswith("runs_") and stack[0] in ("first", "second", "third"))


@needs_x86
@pytest.mark.parametrize("wrapper", [[], pytest.param(CONTAINER, marks=needs_root)])
def test_each_name_holds_for_its_own_time(wrapper):
    record(*wrapper, build("writes_map.c"), "reuse")
    found = names_by_caller()
    assert set(found) == {(f"runs_{name}", name) for name in ("first", "second", "third")}
    assert min(found.values()) > 400
    plumb("inject", "-o", "perf.data")
    assert names_by_caller() == found
    assert "missing" not in plumb("report").stderr and run("perf", "report").stdout


@needs_x86
@pytest.mark.parametrize("mode, flags", [("late", ["-g"]), ("fork", ["-g"]), ("late", ["-z"]),
                                         ("fork", ["-g", "--no-unwind"])])
def test_names_that_come_late_or_from_a_parent(mode, flags):
    record(build("writes_map.c"), mode, flags=flags)
    names = plumb("script", "-G", "-F", "ip,sym").stdout.split()[1::2]
    assert names.count("first") > 0.9 * len(names)


@needs_x86
def test_names_go_through_a_pipe():
    command = f"{PLUMB} record -q -o - {build('writes_map.c')} reuse | {PLUMB} export"
    leaves = re.findall(r";(\w+) \d", run("sh", "-c", command).stdout)
    assert {"first", "second", "third"} <= set(leaves)


@needs_x86
@pytest.mark.parametrize("wrapper", [[], pytest.param(CONTAINER, marks=needs_root)])
def test_a_jitdump_is_not_needed_afterwards(wrapper):
    record(*wrapper, build("logs_code.c"), "table")
    for dump in Path().glob("jit-*.dump"):
        dump.unlink()
    assert_true(stacks(), ["spin generated run_generated main"])
    assert "jit-" not in plumb("report").stderr


@needs_x86
def test_an_earlier_processs_map_gives_no_names():
    script = ('echo $$; echo "10000000 100 stale" >/tmp/perf-$$.map;'
              f'touch -d yesterday /tmp/perf-$$.map; exec {build("writes_map.c")} silent')
    pid = record("sh", "-c", script).stdout.strip()
    try:
        assert "stale" not in plumb("script").stdout
    finally:
        os.remove(f"/tmp/perf-{pid}.map")


@needs_x86
@needs_root
@pytest.mark.parametrize("recorder", [record, perf_record])
def test_another_users_link_leads_to_no_secret(recorder):
    Path("private").write_text("10000000 100 unshared_word\n")
    os.chmod("private", 0o600)
    script = f'echo $$; ln -s $PWD/private /tmp/perf-$$.map; exec {build("writes_map.c")} silent'
    pid = recorder(*as_nobody(), "sh", "-c", script).stdout.strip()
    try:
        assert b"unshared_word" not in Path("perf.data").read_bytes()
        assert "unshared_word" not in plumb("script").stdout
        plumb("archive")
        assert "unshared_word" not in run("tar", "xOf", "perf.data.tar.bz2").stdout
    finally:
        os.remove(f"/tmp/perf-{pid}.map")


def test_a_generation_of_1_is_no_replacement(tmp_path):
    program = Program(tmp_path)
    run("objcopy", "-R", ".note.gnu.build-id", program.path)
    status = os.stat(program.path)
    recording = Recording()
    recording.event("cycles")
    recording.add_timed(10, recording.pack(
        "iiQQQIIQQII", PID, PID, program.address, program.size, program.offset,
        os.major(status.st_dev), os.minor(status.st_dev), status.st_ino, 1, 5, 1)
        + padded(program.path), 2)
    recording.sample(program.main)
    recording.write()
    assert "main" in rows_by_symbol()


def kernel_names():
    return {stack[-1] for stack in folded("--dsos", "[kernel.kallsyms]")} - {"[kernel.kallsyms]"}


@needs_root
def test_a_cut_file_of_perfs_has_this_kernels_names(tmp_path):
    perf_record("-N", "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=5000")
    os.truncate("perf.data", os.path.getsize("perf.data") * 2 // 3)
    assert kernel_names()
    text = int(re.search(r"(\w+) T _text", Path("/proc/kallsyms").read_text())[1], 16)
    other = Recording()
    del other.features[4]
    other.event("cycles")
    other.map("[kernel.kallsyms]_text", text, 12345678, text, IN_KERNEL)
    other.sample(text + 100000, mode=IN_KERNEL)
    other.write()
    assert not kernel_names()


@needs_root
@pytest.mark.parametrize("damage", [
    lambda text: b"", lambda text: text[: text.index(b"\n", 100000) + 1],
    lambda text: text[:1000] + bytes(100000) + text[101000:]])
def test_a_damaged_copy_of_kallsyms_is_repaired(damage):
    record("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=2000")
    names = kernel_names()
    assert kernel_names() == names  # by the index that the first has cached
    [copy] = Path(".debug").glob("[[]kernel.kallsyms]/*/kallsyms")
    whole = copy.read_bytes()
    copy.write_bytes(damage(whole))
    assert names and kernel_names() == names
    assert b"\0" not in copy.read_bytes() and copy.stat().st_size > 0.9 * len(whole)
