"""What a command writes harms no other file, and a name in it stays text."""

import csv
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from harness import PLUMB, needs_root, needs_tracing, plumb, record, run, running
from synthetic import Program

WRITERS = ["record -o OUT true", "inject -o OUT", "export -o OUT", "flamegraph -o OUT",
           "archive -o OUT", "stat -o OUT true",
           pytest.param("trace -e exit_group -o OUT true", marks=needs_tracing)]


@pytest.fixture
def recording(tmp_path):
    program = Program(tmp_path)
    made = program.recording()
    for _ in range(100):
        made.sample(program.main)
    made.write()


def write(command, to, **options):
    return plumb(*command.replace("OUT", to).split(), **options)


@needs_root
@pytest.mark.parametrize("command", WRITERS)
def test_another_users_link_is_not_followed(recording, command):
    os.mkdir("roots")
    Path("roots/file").touch()
    for link, target in (("out", "roots/file"), ("folder", "roots")):
        os.symlink(target, link)
        os.lchown(link, 65534, 65534)
    write(command, "out")
    assert not os.path.islink("out") and os.path.getsize("out")
    assert "another user's link" in write(command, "folder/file", status=None).stderr
    assert os.listdir("roots") == ["file"] and not os.path.getsize("roots/file")


@pytest.mark.parametrize("command", WRITERS)
def test_own_links_devices_and_pipes_are_written_through(recording, command):
    os.symlink("target", "link")
    write(command, "link")
    assert os.path.islink("link") and os.path.getsize("target")
    write(command, "/dev/null")
    assert write(command, "/dev/stdout").stdout
    os.mkfifo("fifo")
    with running("sh", "-c", "wc -c <fifo") as reader:
        write(command, "fifo")
        assert int(reader.stdout.read()) > 0


@pytest.mark.parametrize("command", ["inject", "export", "flamegraph", "archive"])
def test_a_failed_write_leaves_the_earlier_file(recording, command):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8))

    Path("out").write_text("earlier")
    assert "cannot write out" in plumb(command, "-o", "out", status=1, preexec_fn=limit).stderr
    assert Path("out").read_text() == "earlier" and [*Path().glob("out*")] == [Path("out")]


@pytest.mark.parametrize("command", ["record", "stat", pytest.param("trace", marks=needs_tracing)])
def test_a_command_that_cannot_start_leaves_both_earlier_files(command):
    for name in ("out", "out.old"):
        Path(name).write_text(name)
    assert "cannot run" in plumb(command, "-o", "out", "no-such-command", status=None).stderr
    assert {str(path): path.read_text() for path in Path().glob("out*")} == {
        "out": "out", "out.old": "out.old"}


@needs_tracing
def test_trace_keeps_the_earlier_file():
    Path("out").write_text("earlier")
    plumb("trace", "-o", "out", "true")
    assert Path("out.old").read_text() == "earlier" and "exit_group" in Path("out").read_text()


@needs_tracing
def test_the_recording_thread_does_not_wait_for_the_oldest_file_to_be_freed():
    for name in ("out", "out.old"):
        Path(name).write_text(name)
    # The command lasts, so that the other thread has its turn.
    calls = plumb("trace", "-e", "rename*,close", "--", PLUMB, "record", "-o", "out", "sleep",
                  "0.2").stderr
    [recorder] = set(re.findall(r"/(\d+) rename.*out\.old", calls))
    [freer] = re.findall(r"/(\d+) close\(.*/out\..*old", calls)
    assert freer != recorder
    assert sorted(map(str, Path().glob("out*"))) == ["out", "out.old"]
    assert Path("out.old").read_text() == "out"


def test_sigusr2_ends_nothing():
    assert "Captured" in record("sh", "-c", f"kill -{signal.SIGUSR2.value} $PPID; sleep 0.1").stderr


NAMES = ["=1+1", '"a,b', "@x", "-x", "a\u202eb"]


def assert_text(lines, width):
    rows = list(csv.reader(line for line in lines if line.strip() and line[0] != "#"))
    assert rows and {len(row) for row in rows} == {width}
    assert not any(cell[:1] in ("=", "@", "-", '"') or "\u202e" in cell
                   for row in rows for cell in row)


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text_in_separated_values(tmp_path, name):
    program = Program(tmp_path)
    made = program.recording()
    made.comm(name)
    made.sample(program.main)
    made.write()
    assert_text(plumb("report", "-t", ",").stdout.splitlines(), 4)
    done = plumb("stat", "-x,", "--per-thread", "-e", "cs/name='=a,b'/", "sh", "-c",
                 'printf %s "$0" >/proc/$$/comm', name)
    assert_text(done.stderr.splitlines(), 8)


def test_a_pipe_has_no_feature_that_a_later_perf_misreads():
    pipe = subprocess.run([PLUMB, "record", "-q", "-o", "-", "true"], stdout=subprocess.PIPE).stdout
    features, at = [], 16
    while at < len(pipe):
        if int.from_bytes(pipe[at:at + 4], "little") == 80:
            features.append(int.from_bytes(pipe[at + 8:at + 16], "little"))
        at += int.from_bytes(pipe[at + 6:at + 8], "little")
    assert features and max(features) < 32
    Path("pipe").write_bytes(pipe)
    run("perf", "script", "-i", "pipe")
