"""plumb on real kernels. Each board boots once, and its files stay in build/runs."""

import re
import shutil
from functools import cache

import guest
import pytest
from harness import (
    AWKWARD, GO_STACKS, assert_go_stacks, assert_mostly_true, assert_true, is_cut, parse_stacks,
    plumb, run, sample_count, stacks,
)
from jobs import BOARDS, TO_A_PIPE

RUNS = guest.BUILD / "runs"


def each(wanted=lambda name, job: True):
    return pytest.mark.parametrize("board, name", [
        (board, name) for board in BOARDS for name, job in BOARDS[board].jobs.items()
        if wanted(name, job)
    ])


def commands(name, job):
    event = "" if "-e" in job.flags.split() else "-e cpu-clock"
    output = "" if job.flags == TO_A_PIPE else f"-o {name}.data"
    pipe = f"| cat >{name}.data" if job.flags == TO_A_PIPE else ""
    return f"""
        {{ {job.environment} plumb record {event} -F 199 {job.flags} {output} \
            /{name} {job.arguments} 2>{name}.log && touch {name}.recorded; }} {pipe}
        plumb script -i {name}.data -F ip,sym >{name}.stacks 2>>{name}.log && touch {name}.read
    """


@cache
def try_to_boot(board):
    """Returns what went wrong, so that a broken board is not booted again for each test."""
    machine, plumb_arch, jobs = BOARDS[board]
    root = RUNS / board / "root"
    shutil.rmtree(root.parent, ignore_errors=True)
    try:
        guest.make_root(root, machine, plumb_arch)
        for name, job in jobs.items():
            guest.add_program(root, name, job.source, job.arch, job.cflags)
        guest.boot(root.parent, machine, "".join(commands(*item) for item in jobs.items()))
    except Exception as error:
        return error
    return None


def result(board, name, suffix):
    """The path of a file that a job wrote."""
    if error := try_to_boot(board):
        raise error
    out = RUNS / board / "out"
    for step in ("recorded", "read"):
        assert (out / f"{name}.{step}").exists(), (out / f"{name}.log").read_text()
    return out / f"{name}.{suffix}"


def in_guest(board, name):
    return parse_stacks(result(board, name, "stacks").read_text())


def on_host(board, name):
    return stacks("-i", result(board, name, "data"), "--symfs", RUNS / board / "root")


def on_host_from_cache(board, name):
    data = result(board, name, "data")
    return parse_stacks(plumb(
        "--buildid-dir", data.with_name(".debug"), "script", "-f", "-i", data, "-F", "ip,sym",
        "--kallsyms", data.with_name("kallsyms"),
    ).stdout)


@pytest.mark.parametrize("arch", guest.TRIPLETS)
def test_plumb_is_small_and_needs_nothing(arch):
    program = guest.BUILD / arch / "plumb"
    layout = run("readelf", "-lSW", program).stdout
    assert not re.search(r"INTERP|DYNAMIC|\.symtab|\.debug_", layout)
    assert program.stat().st_size < 4 << 20


@pytest.mark.parametrize("arch, emulator", [
    ("armhf", "qemu-arm"), ("arm64", "qemu-aarch64"), ("powerpc", "qemu-ppc"),
])
@pytest.mark.parametrize("board", ["armhf", "arm64", "powerpc"])
@pytest.mark.parametrize("command", ["script", "report --header"])
def test_every_plumb_reads_every_board_as_the_host_does(arch, emulator, board, command):
    data = result(board, "no-unwind", "data")
    words = ["--buildid-dir", data.with_name(".debug"), *command.split(), "-f", "-i", data]
    assert run(emulator, guest.BUILD / arch / "plumb", *words).stdout == plumb(*words).stdout


@pytest.mark.parametrize("read", [in_guest, on_host, on_host_from_cache])
@each(lambda name, job: job.whole or job.true_so_far)
def test_stacks_are_true(board, name, read):
    job, found = BOARDS[board].jobs[name], read(board, name)
    # A signal's frame is described in the vDSO, which is in the cache but in no root folder.
    lacks_vdso = read is on_host and "--no-unwind" in job.flags and job.arch != "armhf"
    needs_vdso = [truth for truth in job.whole if lacks_vdso and "handler" in truth]
    assert_true(found, job.whole + job.true_so_far, may_be_cut=True)
    assert_true(found, [truth for truth in job.whole if truth not in needs_vdso])


@each(lambda name, job: job.source == "awkward.c")
def test_awkward_stacks_are_true(board, name):
    assert_mostly_true(in_guest(board, name), AWKWARD[name.removeprefix("awkward-")])


@each(lambda name, job: job.source == "goroutines.go")
def test_go_stacks_are_true(board, name):
    # A handler spends some of its time turning the fault into a call, which is half a switch.
    assert_go_stacks(in_guest(board, name), *GO_STACKS[name.removeprefix("go-")],
                     least=0.7 if name == "go-fault" else 0.95)


@pytest.mark.parametrize("read", [in_guest, on_host_from_cache])
@each(lambda name, job: job.source == "system_calls.c")
def test_the_kernel_and_the_vdso_lead_to_main(board, name, read):
    found = read(board, name)
    in_read = [stack for stack in found if "vfs_read" in stack]
    for chosen, caller in (in_read, "read_zeroes"), (found, "tell_time"):
        whole = [s for s in chosen if not is_cut(s) and f" {caller} main " in f" {' '.join(s)} "]
        assert len(whole) > 0.3 * len(found), (caller, found[::len(found) // 10])
    assert "__idmap_text_end" not in {name for stack in in_read for name in stack}
    assert sum(map(is_cut, found)) < 0.05 * len(found)


@each()
def test_perf_opens_the_file(board, name):
    data = result(board, name, "data")
    assert sample_count("perf", data) == sample_count(data=data) == len(in_guest(board, name)) > 10
    if BOARDS[board].jobs[name].flags != TO_A_PIPE:
        header = run("perf", "report", "-f", "--header-only", "-i", data).stdout
        assert "# hostname : board\n" in header
        assert f"# arch : {BOARDS[board].machine.uname}\n" in header


@each(lambda name, job: name == "deep")
def test_perf_shows_the_true_stacks(board, name):
    shown = run("perf", "script", "-f", "-i", result(board, name, "data"), "-F", "ip,sym",
                "--symfs", RUNS / board / "root", "--no-inline", "--max-stack", 1000)
    assert_true(parse_stacks(shown.stdout), BOARDS[board].jobs[name].whole)


@each(lambda name, job: name.endswith(("exidx", "debug-frame")))
def test_an_arm_workload_has_only_the_table_that_it_is_named_for(board, name):
    result(board, name, "data")
    tables = run("readelf", "--unwind", "--sections", RUNS / board / "root" / name).stdout
    has_exidx = bool(re.search(r"<big_frame>: (?!0x1 \[cantunwind\])", tables))
    assert has_exidx == name.endswith("exidx") != (".debug_frame" in tables)


def test_arm64_samples_real_cycles():
    events = plumb("script", "-f", "-i", result("arm64", "cycles", "data"), "-F", "event").stdout
    assert set(events.split()) == {"cycles:"}


def test_powerpc_ring_positions_wrapped():
    assert sample_count(data=result("powerpc", "4-gib", "data")) > (4 << 30) / (64 << 10)
