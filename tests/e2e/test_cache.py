"""What makes reports quick must not change them: the cache, and threads."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import PLUMB, WORKLOADS, as_ordinary_user, build, need, plumb, record, run

REPORT = ["report", "-f", "--stdio", "--sort", "sym,srcline"]
CACHE = Path(".cache/plumb")
MEGABYTE = 1 << 20


@pytest.fixture
def truth():
    """A report of a program with much DWARF, made with an empty cache."""
    need("python3-dbg")
    record("python3-dbg", "-c", "sum(i * i for i in range(300000))")
    shutil.rmtree(CACHE, ignore_errors=True)  # which has what the recorder keeps
    text = plumb(*REPORT).stdout
    assert "(inlined)" in text and "ceval.c:" in text and any(CACHE.iterdir())
    return text


def identities():
    return {entry.name: entry.stat().st_ino for entry in CACHE.iterdir()}


def test_a_second_run_needs_nothing_new_and_says_the_same(truth):
    before = identities()
    assert plumb(*REPORT).stdout == truth
    assert identities() == before


def test_damaged_entries_are_replaced(truth):
    sound = {entry: entry.read_bytes() for entry in CACHE.iterdir()}
    for damage in (lambda data: b"", lambda data: data[:len(data) // 2],
                   lambda data: data.replace(b".c\0", b".X\0")):
        for entry, data in sound.items():
            entry.write_bytes(damage(data))
        assert plumb(*REPORT).stdout == truth
        assert {entry: entry.read_bytes() for entry in CACHE.iterdir()} == sound
    for entry in sound:
        entry.unlink()
        os.mkfifo(entry)
    assert plumb(*REPORT).stdout == truth


def test_a_cache_that_cannot_be_written(truth, monkeypatch):
    os.chmod("perf.data", 0o644)
    os.makedirs("closed/plumb", 0o555)
    Path("file").touch()
    expected = run(*as_ordinary_user(), *REPORT)
    assert "ceval.c:" in expected.stdout
    for place in ("closed", "file"):
        monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath(place))
        done = run(*as_ordinary_user(), *REPORT)
        assert (done.stdout, done.stderr) == (expected.stdout, expected.stderr)
    assert not os.listdir("closed/plumb")


def test_runs_at_the_same_time(truth, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("shared"))
    runs = [subprocess.Popen([PLUMB, *REPORT], stdout=subprocess.PIPE, text=True) for _ in range(4)]
    assert [each.communicate()[0] for each in runs] == [truth] * 4
    assert set(os.listdir("shared/plumb")) == set(identities())
    assert plumb(*REPORT).stdout == truth


def test_the_oldest_entries_make_room(truth):
    own = set(identities())
    for name in own:
        (CACHE / name).unlink()
    for age in range(20):
        (CACHE / str(age)).touch()
        os.truncate(CACHE / str(age), 30 * MEGABYTE)
        os.utime(CACHE / str(age), (1000 - age, 1000 - age))
    assert plumb(*REPORT).stdout == truth
    assert set(identities()) == own | {str(age) for age in range(8)}


def test_other_dwarf_under_the_same_build_id():
    padding = "".join(f"struct s{i} {{ int a, b, c; }} v{i};" for i in range(5000))
    source = (WORKLOADS / "deep.c").read_text() + padding
    for name in ("first.c", "other.c"):
        Path(name).write_text(source)
        build(os.path.abspath(name), "-Wl,--build-id=0x" + "ab" * 20, name="program")
        record("./program", 2, 0.05, flags=["-g", "-N"])
        assert f"{name}:" in plumb(*REPORT).stdout
        assert any(CACHE.iterdir())


@pytest.mark.threaded
def test_output_does_not_depend_on_the_number_of_threads(truth, monkeypatch):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("there is only one CPU")
    monkeypatch.delenv("HOME")
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0)), PLUMB]
    for command in (REPORT, ["report", "-g", "fractal,callee"], ["export", "--format", "firefox"]):
        assert run(*one_cpu, *command).stdout == plumb(*command).stdout
