"""The frames of Python, Java and JavaScript, with the versions that this machine has."""

import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

import languages
from harness import (
    PLUMB, as_ordinary_user, folded, is_cut, need, needs_bpf, needs_root, needs_tracing, plumb,
    record, rows_by_symbol, run, running, stacks, whole_share,
)
from languages import FRAMES_JS, FRAMES_PY, assert_shapes, line_with, plain_stacks

PYTHON = "/usr/bin/python3"
EVAL = "_PyEval_EvalFrameDefault"

pytestmark = needs_bpf


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setenv("SECONDS_EACH", "0.08")


@pytest.fixture
def node():
    need("node")
    if int(run("node", "-p", "parseInt(process.versions.node)").stdout) < 20:
        pytest.skip("this Node is older than 20")
    return "node"


@pytest.mark.parametrize("check", [
    languages.check_python_shapes, languages.check_python_churn, languages.check_python_account,
    languages.check_python_churn_of_files, languages.check_python_layout,
])
def test_python(check):
    check(PYTHON)


@pytest.mark.parametrize("check", [
    languages.check_java_tiers, languages.check_java_jni, languages.check_java_account,
])
def test_java(check):
    check("java")


@pytest.mark.parametrize("check", [
    languages.check_node_tiers, languages.check_node_churn, languages.check_node_account,
    languages.check_node_agrees_with_its_profiler,
])
def test_node(check, node):
    check(node)


def test_a_stripped_python():
    run("objcopy", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", PYTHON, "python3")
    record("./python3", FRAMES_PY, "sorter")
    assert_shapes(plain_stacks(), ["<module> sorter [unknown] key burn"])


def test_perf_reads_the_native_frames():
    languages.check_perf_reads_native_frames("perf", PYTHON, FRAMES_PY, "shapes")
    assert EVAL in run("perf", "script", "-F", "ip,sym", "--no-inline").stdout


def test_the_views():
    record(PYTHON, FRAMES_PY, "sorter")
    assert not [stack for stack in stacks("--no-inline") if EVAL in stack and not is_cut(stack)
                and "key" in stack]
    assert_shapes(plain_stacks("--no-inline", "--interpreter"),
                  [f"<module> sorter {EVAL} ... key burn"])
    assert rows_by_symbol("--no-children", "-g", "none")["burn"].cells[1] == "[python]"
    assert "burn" not in rows_by_symbol("--no-children", "-g", "none", "--interpreter")

    hot = line_with(FRAMES_PY, "sum_of_squares += ")
    assert f"frames.py:{hot}" in plumb("report", "--stdio", "--sort", "srcline").stdout
    annotated = plumb("annotate", "--stdio", "burn").stdout
    share, = re.findall(rf"([\d.]+) : +{hot}: {{14}}sum_of_squares \+= ", annotated)
    assert float(share) > 40
    assert any(re.search(r";sorter;.+;key;burn", ";".join(stack)) for stack in folded())

    os.rename("perf.data", "perf.data.old")
    record(PYTHON, FRAMES_PY, "in_thread")
    assert re.search(r"%.*\[python\] +\[\.\] burn", plumb("diff").stdout)


def test_a_line_is_charged_with_the_c_that_it_calls():
    record(PYTHON, FRAMES_PY, "packer")
    share, = re.findall(r"([\d.]+) : +\d+: +zlib.compress",
                        plumb("annotate", "--stdio", "packer").stdout)
    assert float(share) > 90


def test_a_limit_counts_the_frames_that_are_shown():
    record(PYTHON, FRAMES_PY, "sorter", flags=["-g", "--max-stack", 2, "-e", "task-clock:u"])
    limited = [stack for stack in stacks("--no-inline") if stack[0] == "burn"]
    assert limited and all(stack == ["burn", "key", "[cut: depth limit]"] for stack in limited)


def test_a_wait_for_the_gil():
    plumb("record", "--off-cpu", "--", PYTHON, FRAMES_PY, "contend")
    assert any(re.search(r";in_thread;burn;.*take_gil.*\[off-CPU\]", ";".join(stack))
               for stack in folded("--wall"))


@needs_tracing
def test_system_calls(node):
    for program in ([PYTHON, FRAMES_PY, "contend"], [node, FRAMES_JS, "writer"]):
        shown = plumb("trace", "-e", "write", "--max-stack", 20, "--", *program).stderr
        assert re.search(r"writer \(\[(python|javascript)\]\)", shown), shown
    plumb("record", "-g", "-e", "syscalls:sys_enter_write", "--", PYTHON, FRAMES_PY, "contend")
    assert_shapes(plain_stacks(), ["<module> contend writer"], least=1)


def test_names_outlast_a_killed_recorder_and_inject():
    with running(PYTHON, FRAMES_PY, "serve") as server:
        server.stdout.readline()
        with running(PLUMB, "record", "-g", "-p", server.pid) as recorder:
            time.sleep(1.5)
            recorder.send_signal(signal.SIGKILL)
    assert_shapes(plain_stacks(), ["serve sorter ... key burn"])
    plumb("inject", "-b", "-i", "perf.data", "-o", "injected.data")
    assert stacks("-i", "injected.data") == stacks()


def test_in_a_container():
    record("unshare", "--pid", "--fork", "--mount-proc", PYTHON, FRAMES_PY, "contend")
    assert_shapes(plain_stacks(), ["Thread.run in_thread burn"])


def test_a_chain_of_frames_in_a_circle_is_cut():
    if " 3.11." not in run(PYTHON, "--version").stdout:
        pytest.skip("has the offsets of Python 3.11")
    Path("circle.py").write_text("""
import ctypes, os, sys, time
def spin():
    frame = ctypes.c_void_p.from_address(id(sys._getframe()) + 24).value
    ctypes.c_void_p.from_address(frame + 48).value = frame
    end = time.time() + 0.2
    while time.time() < end:
        pass
    os._exit(0)
spin()
""")
    record(PYTHON, "circle.py")
    found = stacks()
    assert whole_share(found) < 0.5 and max(map(len, found)) < 200
    assert "cut-frames-unread" in plumb("doctor", "-i", "perf.data", status=None).stdout


@pytest.mark.parametrize("mark, runtime", [
    ("_PyEval_EvalFrameDefault", "CPython before 3.9 has no Python frames"),
    ("v8dbg_SmiTag", "V8 0.0 has no JavaScript frames"),
])
def test_an_unknown_build_gets_native_frames(mark, runtime):
    Path("fake.c").write_text(f"int {mark} = 1; int main(void) {{"
                              " for (volatile int i = 0; i < 100000000; i++); }")
    run("gcc", "-rdynamic", "fake.c", "-o", "fake")
    assert runtime in record("./fake").stderr
    assert whole_share(stacks()) > 0.9
    assert f"runtime-unknown: {runtime}" in plumb("doctor", "-i", "perf.data", status=None).stdout


def test_doctor_names_a_runtime_whose_frames_are_not_read():
    record("luajit", "-joff", "-e", "for i = 1, 3e7 do end")
    said = plumb("doctor", "-i", "perf.data", status=None).stdout
    assert "runtime-native-only: LuaJIT has only native frames" in said


@needs_root
def test_an_ordinary_user(node):
    languages.compile_java()
    user = [*as_ordinary_user(), "record", "-g", "-F", 499, "--"]
    run(*user, "java", "-XX:-UsePerfData", "Frames", "shapes")
    assert_shapes([stack for stack in plain_stacks() if "Frames.descend" not in stack],
                  [shape for shape in languages.JAVA_SHAPES if "descend" not in shape], 5, 0.9)
    run(*user, node, shutil.copy(FRAMES_JS, "."), "shapes")
    assert sum(stack[:3] == ["spin", "small", "burn"] for stack in plain_stacks()) > 50
    said = run(*user, PYTHON, shutil.copy(FRAMES_PY, "."), "sorter").stderr
    assert "has no Python frames, as only BPF can read them" in said
    assert any(EVAL in stack for stack in stacks())


@needs_root
def test_a_late_recorder_does_not_take_new_code_for_that_which_ran(node):
    with running(*as_ordinary_user(), "record", "-g", "-F", 999, "--", node, "--expose-gc",
                 shutil.copy(FRAMES_JS, "."), "churn") as recorder:
        while recorder.poll() is None:
            recorder.send_signal(signal.SIGSTOP)
            time.sleep(0.04)
            recorder.send_signal(signal.SIGCONT)
            time.sleep(0.01)
    assert set(languages.callers_of_made()) <= {("made_even", "callEven"), ("made_odd_", "callOdd")}
    assert sum("churn" in stack and not is_cut(stack) for stack in stacks()) > 10


@needs_root
def test_an_ordinary_user_gets_a_function_from_eval_that_lasts(node):
    script = """const f = new Function(
        "return function made() { for (let i = 0; i < 1e6; i++); }")();
                (function caller() { while (process.cpuUsage().user < 6e5) f(); })()"""
    run(*as_ordinary_user(), "record", "-g", "-F", 999, "--", node, "-e", script)
    assert sum(stack[:2] == ["made", "caller"] for stack in plain_stacks()) > 100
