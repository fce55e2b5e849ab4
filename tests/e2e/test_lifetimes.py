"""Binaries that come, change and go while they are recorded."""

import os
import re
import resource
import shutil
import time
from pathlib import Path

import pytest
from harness import (
    PLUMB, assert_true, build, descent, folded, is_cut, needs_root, plumb, record, run, running,
    stacks, whole_share,
)

NO_ID = "-Wl,--build-id=none"


def build_spinner(name, *flags, padding=0):
    Path(f"{name}.c").write_text(f"""
        #include <time.h>
        const char padding[{padding} + 1] = {{ 1 }};
        __attribute__((noipa)) void {name}(long end) {{
            while (clock() < end) for (volatile int i = 0; i < 100000; i++);
        }}
        int main(int argc, char **argv) {{ {name}(argc > 1 ? 3000 : 200000); }}""")
    return build(Path(f"{name}.c").absolute(), *flags)


def count(name, *flags):
    return sum(samples for stack, samples in folded(*flags).items() if name in stack)


@pytest.mark.parametrize("padding", [0, 3 << 20])
@pytest.mark.parametrize("copy", ["cp", "cp -p"])
def test_an_overwritten_program_without_a_build_id(copy, padding):
    for name in ("first", "second"):
        build_spinner(name, NO_ID, padding=padding)
    until_kept = 'until [ -n "$(find .debug -path \'*/app/*\' -name elf)" ]; do sleep 0.05; done'
    record("sh", "-c", f"{copy} first app; ./app; {until_kept}; {copy} second app; ./app")
    assert count("first") == pytest.approx(count("second"), rel=0.25) and count("first") > 200
    assert "second" in run("perf", "script").stdout
    assert count("first", "--buildid-dir", "empty") == 0
    assert count("second", "--buildid-dir", "empty") == count("second")


def test_a_program_that_was_overwritten_before_the_recorder_saw_it():
    for name in ("first", "second"):
        build_spinner(name, NO_ID)
    record("sh", "-c", "kill -STOP $PPID; cp first app; ./app; cp second app; kill -CONT $PPID")
    assert count("app") > 200 and not count("second")


@needs_root
def test_a_container_without_build_ids_and_its_archive():
    build("deep.c", NO_ID)
    os.mkdir("private")
    script = "mount -t tmpfs none private && mv deep private && private/deep 2 0.2"
    record("unshare", "--mount", "--pid", "--fork", "sh", "-c", script)
    assert_true(stacks(), descent(2))
    plumb("archive")
    shutil.rmtree(".debug")
    os.mkdir(".debug")
    run("tar", "xf", "perf.data.tar.bz2", "-C", ".debug")
    assert_true(stacks(), descent(2))


def test_a_program_that_runs_from_memory_or_has_an_odd_name():
    build("deep.c", NO_ID)
    script = ("import os; fd = os.memfd_create('x'); os.write(fd, open('deep', 'rb').read());"
              "os.execve(fd, ['x', '2', '0.2'], {})")
    record("python3", "-c", script)
    assert_true(stacks(), descent(2))
    os.rename("deep", "two\nlines")
    with running("./two\nlines", 2, 60) as target:
        plumb("record", "-g", "-e", "cpu-clock", "-p", target.pid, "sleep", 0.3)
    assert_true(stacks(), descent(2))


@needs_root
@pytest.mark.parametrize("padding, turns", [(700_000, 60), (4 << 20, 20)])
def test_deleted_programs_give_their_space_back(padding, turns):
    build_spinner("spin", NO_ID, padding=padding)
    os.mkdir("small")
    script = (f"for i in $(seq {turns}); do cp spin small/$i; echo $i >>small/$i; small/$i brief;"
              "rm small/$i; sleep 0.02; done; until umount small; do sleep 0.1; done")
    run("unshare", "-m", "sh", "-c", 'mount -t tmpfs -o size=24m none small && exec "$@"', "-",
        PLUMB, "record", "-g", "sh", "-ec", script)
    assert count("spin") > 2 * turns


def descriptors(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


@needs_root
@pytest.mark.parametrize("command", ["record -g -N", "top -g --stdio -d 0.1"])
def test_descriptors_do_not_pile_up(command):
    build_spinner("spin", NO_ID, padding=3 << 20)
    script = "read go; for i in $(seq 60); do cp spin $i; ./$i brief; done; echo done; read end"
    with running("sh", "-c", script) as shell, \
            running("sh", "-c", f"exec {PLUMB} {command} -p {shell.pid} >output") as recorder:
        time.sleep(0.5)
        before = descriptors(recorder.pid)
        shell.stdin.write("go\n")
        assert shell.stdout.readline() == "done\n"
        deadline = time.monotonic() + 20
        while descriptors(recorder.pid) > before + 2:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        assert recorder.poll() is None


def test_few_descriptors_are_enough():
    def limit():
        most = 48 + 8 * os.cpu_count()
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

    build_spinner("spin", NO_ID, padding=3 << 20)
    for number in range(70):
        Path(f"copy{number}").write_bytes(Path("spin").read_bytes() + bytes([number]))
        os.chmod(f"copy{number}", 0o755)
    record("sh", "-c", "for each in copy*; do ./$each brief & done; wait", preexec_fn=limit)
    done = plumb("script", "-F", "comm,ip,sym", preexec_fn=limit)
    assert "binary missing" not in done.stdout and "missing" not in done.stderr
    named = re.findall(r"^ *(copy\d+) *\n\t.* spin$", done.stdout, re.M)
    assert len(set(named)) > 60


@needs_root
def test_tasks_outside_the_pid_namespace_get_no_names():
    with running(build("deep.c"), 2, 60):
        script = f"{build('shapes.c')} 0.3"
        run("unshare", "-pf", "--mount-proc", PLUMB, "record", "-ag", "sh", "-c", script)
    outside = [stack for stack in stacks("--pid", "0") if is_cut(stack)]
    assert len(outside) > 100 and {stack[-1] for stack in outside} == {"[cut: mappings unknown]"}
    assert set(plumb("script", "--pid", 0, "-F", "comm", "-G").stdout.split()) == {"[outside]"}
    assert whole_share(stacks("--comms", "shapes")) > 0.98


@needs_root
def test_another_namespaces_proc():
    script = f"{build('deep.c')} 2 0.6 & {PLUMB} record -g -p $!"
    run("unshare", "-pf", "sh", "-c", script)
    assert set(plumb("script", "-F", "comm", "-G").stdout.split()) <= {"deep", "sh"}
    assert_true(stacks(), descent(2))
