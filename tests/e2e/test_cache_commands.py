"""buildid-cache, the forms of archive, and kallsyms."""

import os
import re
import shutil
from pathlib import Path

from harness import (
    assert_true, build, build_id, descent, needs_root, plumb, record, run, stacks,
)


def listed():
    ours = plumb("buildid-cache", "--list").stdout.splitlines()
    # perf leaves out a build that is no longer at its path.
    assert set(ours) >= set(run("perf", "buildid-cache", "--list").stdout.splitlines())
    return ours


def test_builds_are_added_removed_and_purged():
    program = build("deep.c")
    first = f"{build_id(program)} {program}"
    plumb("buildid-cache", "--add", "deep")
    build("deep.c", "-O1")
    run("perf", "buildid-cache", "--add", "deep")
    assert listed() == sorted([first, f"{build_id(program)} {program}"])
    plumb("buildid-cache", "--remove", "deep")
    assert listed() == [first]
    assert "not in the cache" in plumb("buildid-cache", "-r", "deep", status=1).stderr
    plumb("buildid-cache", "--update", "deep,/bin/sh")
    plumb("buildid-cache", "--purge", "deep")
    assert len(listed()) == 1
    plumb("buildid-cache", "--purge-all")
    assert listed() == [] and not list(Path(".debug").rglob("elf"))
    Path("text").write_text("text")
    assert "no ELF file" in plumb("buildid-cache", "-a", "text", status=1).stderr


def test_a_link_out_of_the_cache_is_not_followed():
    os.makedirs(f"kept/{'ab' * 20}")
    os.makedirs(".debug/.build-id/ab")
    os.symlink(f"../../../kept/{'ab' * 20}", f".debug/.build-id/ab/{'ab' * 19}")
    plumb("buildid-cache", "--purge-all")
    assert os.listdir("kept")


def test_a_missing_build_is_listed_until_it_is_added():
    program = build("deep.c")
    record(program, 2, 0.1, flags=["-g", "-N"])
    assert program in plumb("buildid-cache", "-M", "perf.data").stdout
    plumb("buildid-cache", "-a", program)
    assert program not in plumb("buildid-cache", "-M", "perf.data").stdout
    os.unlink(program)
    assert_true(stacks(), descent(2))


def test_an_archive_with_the_recording_and_without_some_builds():
    program = build("deep.c")
    record(program, 2, 0.1, flags=["-g", "--all-user"])
    others = [line for line in plumb("buildid-list").stdout.splitlines() if program not in line]
    Path("others").write_text("\r\n".join(others).upper())
    plumb("archive", "--all", "--exclude-buildids", "others")
    assert "could not unpack" in plumb("archive", "--unpack", status=1).stderr
    for path in (program, "perf.data", "perf.symbols.tar.bz2"):
        os.unlink(path)
    shutil.rmtree(".debug")
    plumb("archive", "--unpack")
    assert listed() == [f"{build_id(build('deep.c', name='same'))} {program}"]
    assert "burn_left" in plumb("report", "--stdio").stdout


@needs_root
def test_the_running_kernel():
    address = re.search(r"^(\w+) . schedule$", Path("/proc/kallsyms").read_text(), re.M)[1]
    found, absent = plumb("kallsyms", "schedule", "no such").stdout.splitlines()
    assert found.startswith(f"schedule: [kernel] [kernel.kallsyms] 0x{address}-0x")
    assert absent == "no such: not found"
    kernel = plumb("buildid-list", "-m").stdout.split()
    assert kernel[0] == plumb("buildid-list", "-k").stdout.strip()
    assert kernel[1] < address < kernel[2]
