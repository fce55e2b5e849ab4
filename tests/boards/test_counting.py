"""Hardware counts, and counts by thread on a kernel that writes no READ records."""

import re

import guest
import pytest
from harness import build, plumb

MANY = 12  # more than the CPU has counters
JOB = f"""
plumb stat -o default /threads
plumb stat -x, -o turns -e {",".join(["cycles"] * MANY)} sh -c '/threads; /threads; /threads'
plumb stat -x, -o by-thread --per-thread -e faults,cycles /threads
for target in -a "-u 0"; do
    plumb stat -x, -o wide --append --per-thread $target -e faults sh -c 'sleep 3 | /counted linger'
done
plumb record -N --stat -e faults -o stat.data /threads
"""


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counting")
    guest.make_root(folder / "root", guest.CORTEX_A57, "arm64")
    for name in ("threads", "counted"):
        build(f"{name}.c", "-static", cc=f"{guest.TRIPLETS['arm64']}-gcc",
              name=folder / "root" / name)
    guest.boot(folder, guest.CORTEX_A57, JOB)
    return folder / "out"


def rows_of(path):
    return [line.split(",") for line in path.read_text().splitlines()[2:]]


def test_cycles_are_counted(out):
    # QEMU's counter goes up once a nanosecond.
    gigahertz = re.search(r"\d+ +cycles +# +([\d.]+) GHz", (out / "default").read_text())[1]
    assert 0.5 < float(gigahertz) < 1.5


def test_events_that_take_turns_are_scaled(out):
    rows = rows_of(out / "turns")
    counts = [int(row[0]) for row in rows]
    assert len(rows) == MANY and all(float(row[4]) < 90 for row in rows)
    assert max(counts) < 1.3 * min(counts)


def test_every_thread_is_counted(out):
    rows = rows_of(out / "by-thread")
    assert [int(row[1]) // 1000 for row in rows if row[3] == "faults"] == [4, 3, 2, 1]
    assert [int(row[1]) > 100000 for row in rows if row[3] == "cycles"] == [True] * 4


def test_the_threads_of_a_system_or_a_user_are_estimated(out):
    text = (out / "wide").read_text()
    assert text.count("# An estimate") == 2
    assert len(re.findall(r"^counted-\d+,", text, re.M)) >= 2


def test_every_thread_is_recorded(out):
    text = plumb("report", "-fT", "-i", out / "stat.data").stdout
    counts = re.findall(r"(\d+)\n", text.rpartition("TID")[2])
    assert sorted(int(count) // 1000 for count in counts) == [1, 2, 3, 4]
    assert "estimate" not in text
