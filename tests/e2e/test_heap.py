"""record --heap."""

import os
from collections import Counter

import pytest
from harness import (
    PLUMB, as_ordinary_user, build, folded, plumb, run, running, sample_count,
)

MIB = 1 << 20
LIVE = {"remember": 4_000_000, "grow": 4 * MIB, "reserve": 6 * MIB, "align": 2_048_000,
        "inherit": MIB}
ALLOCATED = {**LIVE, "churn": 64_000_000, "grow": 8 * MIB - 1024, "reserve": 8 * MIB,
             "align": 4_096_000}


def bytes_by_leaf(event):
    found = Counter()
    for stack, size in folded("-f", "-e", event).items():
        assert not stack[1].startswith("[cut") or stack[-1] not in ALLOCATED, stack
        found[stack[-1]] += size
    return found


def assert_known_sizes(tolerance=0.05):
    allocated, live = bytes_by_leaf("heap-allocated"), bytes_by_leaf("heap-live")
    assert {name: allocated[name] for name in ALLOCATED} == pytest.approx(ALLOCATED, rel=tolerance)
    assert {name: live[name] for name in LIVE} == pytest.approx(LIVE, rel=tolerance)
    assert not live["churn"]
    return live


def test_an_ordinary_user_gets_sizes_and_whole_stacks():
    run(*as_ordinary_user(), "record", "--heap", build("leaks.c"))
    assert_known_sizes()
    assert any(stack[-3:] == ("main", "serve", "remember") for stack in folded("-f"))
    assert sample_count("perf") == sample_count() < 50_000


@pytest.mark.parametrize("library", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
@pytest.mark.parametrize("way", ["linked", "preloaded"])
def test_other_allocators_and_their_arenas_count_once(library, way):
    if library not in run("/sbin/ldconfig", "-p").stdout:
        pytest.skip(f"{library} is not installed")
    if way == "linked":
        plumb("record", "--heap", build("leaks.c", f"-l:{library}"))
    else:
        plumb("record", "--heap", "env", "sh", "-c",
              f'LD_PRELOAD="$LD_PRELOAD:{library}" exec {build("leaks.c")}')
    assert assert_known_sizes().total() < sum(LIVE.values()) + MIB


@pytest.mark.parametrize("cc", ["gcc", "musl-gcc"])
def test_every_allocation_is_exact(cc):
    plumb("record", "--heap=1", build("leaks.c", cc=cc), 0)
    live = bytes_by_leaf("heap-live")
    assert {name: live[name] for name in LIVE} == LIVE


def test_beside_time_on_the_cpu():
    plumb("record", "--heap", "-e", "cpu-clock", "-g", build("leaks.c"))
    assert plumb("evlist").stdout.split()[1:3] == ["heap-allocated", "heap-live"]
    assert_known_sizes()


def test_the_command_is_left_as_it_is():
    done = plumb("record", "--heap", "sh", "-c", "echo said; exit 3", status=3)
    assert done.stdout == "said\n"


def test_a_process_that_outlasts_the_recorder_runs_on():
    os.mkfifo("go")
    with running(PLUMB, "record", "--heap", "sh", "-c",
                 f"(read -r _ <go; {build('leaks.c')} 0 && echo done) &") as recorder:
        assert recorder.wait() == 0
        with open("go", "w") as go:
            go.write("\n")
        assert recorder.stdout.readline() == "done\n"


def test_what_it_cannot_see_is_told():
    said = plumb("record", "--heap", build("leaks.c", "-static"), 0).stderr
    assert "no process loaded its library" in said
    assert "running tasks" in plumb("record", "--heap", "-p", os.getpid(), status=255).stderr
