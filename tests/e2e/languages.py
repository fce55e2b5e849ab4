"""What must hold for each version of each runtime. The tests give the program."""

import json
import re
import subprocess
import time
from collections import Counter
from pathlib import Path

from harness import (
    TESTS, WORKLOADS, build, is_cut, plumb, record, run, running, stacks, whole_share,
)

FRAMES_PY, FRAMES_JS = WORKLOADS / "frames.py", WORKLOADS / "frames.js"
DEEP = {"python": 901, "java": 1001, "javascript": 1001}

# Outermost first. "..." stands for one frame or more, and "*" for any number.
PYTHON_SHAPES = [
    "shapes * Shape.__init__ Shape.area Shape.area.<locals>.nested burn",
    "shapes Shape.größe_测试_𠀀 burn",
    "shapes ... delegator generator burn",
    "shapes ... outer_coroutine inner_coroutine burn",
    "shapes sorter ... key burn",
    "Thread.run in_thread burn",
    "shapes in_child burn",
    "shapes " + "descend " * DEEP["python"] + "burn",
]
JAVA_SHAPES = [
    "Frames.shapes Frames$Shape.<init> Frames$Shape.größe_测试_𠀀 Frames.burn",
    "Frames.shapes Frames.streamer ... Frames.lambda$streamer$0 Frames.burn",
    "Frames.shapes " + "Frames.descend " * DEEP["java"] + "Frames.burn",
    "java.lang.Thread.run ... Frames.inThread Frames.burn",
]
JAVASCRIPT_SHAPES = [
    "shapes Shape größe_测试_𠀀 burn",
    "shapes mapper ... callback burn",
    "shapes reviver ... revive burn",
    "shapes ... generator burn",
    "shapes " + "descend " * DEEP["javascript"] + "burn",
    "shapes webAssembly * (WebAssembly) * imported burn",
    "later burn",
]


def plain_stacks(*flags):
    """Without what tells namesakes apart."""
    return [[re.sub(r" \(\S+\)$", "", name) for name in stack] for stack in stacks(*flags)]


def pattern_of(shape):
    gaps = {"...": "(?:[^\t]+\t)+", "*": "(?:[^\t]+\t)*"}
    return re.compile("\t" + "".join(gaps.get(word) or re.escape(word) + "\t"
                                     for word in shape.split()))


def assert_shapes(found, shapes, least=10, least_whole=0.98):
    """Each whole stack through their common innermost function has one of the shapes."""
    innermost = shapes[0].split()[-1]
    through = [stack for stack in found if innermost in stack]
    lines = Counter("\t" + "\t".join(reversed(stack)) + "\t"
                    for stack in through if not is_cut(stack))
    counts = Counter()
    for line, count in lines.items():
        matching = [shape for shape in shapes if pattern_of(shape).search(line)]
        assert matching, line
        counts[matching[0]] += count
    for shape in shapes:
        assert counts[shape] >= least, (shape[:80], list(lines)[:3])
    assert whole_share(through) >= least_whole


def frames_with_lines(*flags):
    """For each sample, its frames of languages as (function, file, line), leaf first."""
    text = plumb("script", "-f", "-F", "ip,sym,dso,srcline", "--full-source-path", *flags).stdout
    frame = re.compile(r"^\t +0 (.+?)(?: \(\[\w+\]\))?\n  (.*):(\d+)", re.M)
    return [[(re.sub(r" \(\S+\)", "", name), file, int(line))
             for name, file, line in frame.findall(block)] for block in text.split("\n\n")]


def line_with(path, text):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1)
                if text in line)


def assert_hot_line(path, function, text, lines=1):
    hot = line_with(path, text)
    found = Counter(frames[0][2] for frames in frames_with_lines()
                    if frames and frames[0][0] == function)
    assert sum(found[hot + n] for n in range(lines)) > 0.7 * found.total() > 0, found


def callers_of_made():
    return Counter((callee, caller) for stack in plain_stacks() if not is_cut(stack)
                   for callee, caller in zip(stack, stack[1:]) if callee.startswith("made_"))


def assert_dead_functions_keep_their_names(callers):
    pairs = callers_of_made()
    assert set(pairs) == set(zip(("made_even", "made_odd_"), callers)), pairs
    assert min(pairs.values()) > 10


def record_server(*command):
    """Attaches with --off-cpu, and ends the program. Returns the first line that it printed."""
    with running(*command) as server:
        account = server.stdout.readline()
        time.sleep(0.1)
        plumb("record", "--off-cpu", "-p", server.pid, "--", "sleep", "0.4")
    return account


def waiting_frames(function):
    return next(frames for frames in frames_with_lines()
                if function in (name for name, _, _ in frames))


def python_version(python):
    return int(run(python, "-c", "import sys; print(sys.version_info[1])").stdout)


def check_python_shapes(python):
    record(python, FRAMES_PY, "shapes")
    found = plain_stacks("--no-inline")
    assert_shapes(found, PYTHON_SHAPES)
    in_c = [stack for stack in found if "deflate" in stack]
    assert len(in_c) > 50 and all("packer" in stack for stack in in_c if not is_cut(stack))
    assert_hot_line(FRAMES_PY, "burn", "the hot lines", 2)


def check_python_churn(python):
    record(python, FRAMES_PY, "churn")
    assert_dead_functions_keep_their_names(("call_even", "call_odd"))
    assert {(name, file) for frames in frames_with_lines() for name, file, _ in frames
            if name.startswith("made_")} == {("made_even", "even.py"), ("made_odd_", "odd_.py")}


def check_python_churn_of_files(python):
    record(python, FRAMES_PY, "churn_of_files")
    assert {(frames[0][1], frames[1][0]) for frames in frames_with_lines()
            if frames and frames[0][0] == "loaded"} == {
        (f"{'/d' * depth}/{parity}.py", caller) for depth in (1, 30, 100)
        for parity, caller in (("even", "call_even"), ("odd_", "call_odd"))}


def check_python_account(python):
    account = record_server(python, FRAMES_PY, "serve").split()
    assert [f"{file}:{line}" for _, file, line in waiting_frames("sleeper")] == account
    assert_shapes(plain_stacks("--no-inline"), ["serve sorter ... key burn"])


LAYOUT_PROBE = """
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include "runtime/python/python_layout.c"
#define CHECK(ours, theirs) printf("%s %zu %zu\\n", #ours, (size_t)(ours), (size_t)(theirs))
#define AT(member, type, field) CHECK(layout->member, offsetof(type, field))
#define WORD(index, field) CHECK(8 * (index), offsetof(_Py_DebugOffsets, field))
#if PY_MINOR_VERSION > 10
#include <internal/pycore_frame.h>
#endif
int main(void) {
#if PY_MINOR_VERSION >= 12
    CHECK(VERSION_AFTER_FIRST_LINE,
          offsetof(PyCodeObject, co_version) - offsetof(PyCodeObject, co_firstlineno));
#endif
#if PY_MINOR_VERSION >= 13
    const struct debug_offsets *at = &debug_offsets[PY_MINOR_VERSION - 13];
    WORD(FREE_THREADED_WORD, free_threaded);
    WORD(INTERPRETERS_WORD, runtime_state.interpreters_head);
    WORD(at->interpreter + 2, interpreter_state.next);
    WORD(at->interpreter + 3, interpreter_state.threads_head);
    WORD(at->thread + 2, thread_state.next); WORD(at->thread + 4, thread_state.current_frame);
    WORD(at->thread_id, thread_state.thread_id); WORD(at->frame + 5, interpreter_frame.owner);
    WORD(at->code + 9, code_object.co_code_adaptive); WORD(at->object + 1, pyobject.ob_type);
    WORD(at->bytes + 2, bytes_object.ob_sval);
    WORD(at->string + 3, unicode_object.asciiobject_size);
#else
    const struct python_layout *layout = &old_layouts[PY_MINOR_VERSION - 9];
    AT(interpreters, _PyRuntimeState, interpreters.head);
    AT(next_interpreter, PyInterpreterState, next);
    AT(next_thread, PyThreadState, next); AT(thread_id, PyThreadState, thread_id);
    AT(code_first_line, PyCodeObject, co_firstlineno);
    AT(code_texts[PYTHON_FILE], PyCodeObject, co_filename);
    AT(string_length, PyASCIIObject, length); AT(string_state, PyASCIIObject, state);
    AT(bytes_data, PyBytesObject, ob_sval);
    CHECK(layout->ascii_size, sizeof(PyASCIIObject));
    CHECK(layout->compact_size, sizeof(PyCompactUnicodeObject));
#if PY_MINOR_VERSION <= 10
    AT(first_thread, PyInterpreterState, tstate_head); AT(thread_frame, PyThreadState, frame);
    AT(frame_previous, PyFrameObject, f_back); AT(frame_code, PyFrameObject, f_code);
    AT(frame_instruction, PyFrameObject, f_lasti);
    AT(code_texts[PYTHON_NAME], PyCodeObject, co_name);
#else
    AT(first_thread, PyInterpreterState, threads.head); AT(thread_frame, PyThreadState, cframe);
    AT(cframe_frame, _PyCFrame, current_frame); AT(cframe_previous, _PyCFrame, previous);
    AT(frame_previous, _PyInterpreterFrame, previous); AT(frame_code, _PyInterpreterFrame, f_code);
    AT(frame_instruction, _PyInterpreterFrame, prev_instr);
    AT(code_texts[PYTHON_NAME], PyCodeObject, co_qualname);
    AT(code_texts[PYTHON_LINES], PyCodeObject, co_linetable);
    AT(code_instructions, PyCodeObject, co_code_adaptive);
#endif
#endif
}
"""


def check_python_layout(python):
    headers = run(python, "-c", "import sysconfig; print(sysconfig.get_path('include'))").stdout
    Path("probe.c").write_text(LAYOUT_PROBE)
    run("gcc", "-w", "-O1", "-ffunction-sections", "-Wl,--gc-sections", f"-I{headers.strip()}",
        f"-I{TESTS.parent}/src", "probe.c", "-o", "probe")
    rows = [line.rsplit(" ", 2) for line in run("./probe").stdout.splitlines()]
    assert len(rows) > 10 and [row for row in rows if row[1] != row[2]] == []


def compile_java():
    run("javac", "-encoding", "utf8", "-d", ".", WORKLOADS / "Frames.java")


def check_java_shapes(java, *flags):
    compile_java()
    record(java, *flags, "Frames", "shapes")
    found = plain_stacks()
    assert_shapes(found, JAVA_SHAPES)
    assert all(stack[1:3] == ["Frames.small", "Frames.burn"] for stack in found
               if stack[0] == "Frames.spin" and not is_cut(stack))
    assert_hot_line(WORKLOADS / "Frames.java", "Frames.spin", "the hot line")
    assert whole_share(found) > 0.98
    return found


def check_java_tiers(java):
    found = check_java_shapes(java)
    assert any(re.fullmatch(r"\w+_arraycopy", stack[0]) and stack[1] == "Frames.copy"
               for stack in found)
    assert any("CompileBroker::compiler_thread_loop" in stack and not is_cut(stack)
               for stack in found)
    check_java_shapes(java, "-Xint")
    check_java_shapes(java, "-Xcomp", "-XX:TieredStopAtLevel=1", "-XX:CompileCommand=quiet",
                      "-XX:CompileCommand=compileonly,Frames*::*")
    assert "Frames.spin (inlined)" in plumb("script", "-F", "ip,sym").stdout


def check_java_jni(java):
    compile_java()
    record(java, "Frames", build("frames_jni.c", "-shared", "-fPIC"))
    assert_shapes(plain_stacks(), [
        "JavaMain ... Frames.main Frames.throughC Java_Frames_throughC in_c ... "
        "Frames.calledFromC Frames.burn"])


def check_java_virtual_threads(java):
    compile_java()
    record(java, "Frames", "virtual")
    found = [stack[stack.index("Frames.burn"):] for stack in plain_stacks()
             if "Frames.burn" in stack]
    assert_shapes(found, ["jdk.internal.vm.Continuation.run ... Frames.parker Frames.burn"],
                  least_whole=0.3)
    assert ["Frames.burn", "Frames.parker", "[cut: switching stacks]"] in found


def check_java_account(java):
    compile_java()
    account = record_server(java, "-XX:+UnlockDiagnosticVMOptions", "-XX:+ShowHiddenFrames",
                            "Frames", "serve")
    ours = [f"{name}:{line}" for name, _, line in waiting_frames("Frames.sleeper")]
    # A frame without a file has no line in `script`.
    assert ours == [frame for frame in account.split() if "$$Lambda" not in frame]
    assert_shapes(plain_stacks(), ["Frames.serve Frames.streamer ... Frames.burn"])


def check_node_shapes(node, *flags):
    record(node, *flags, FRAMES_JS, "shapes")
    found = plain_stacks()
    assert_shapes(found, JAVASCRIPT_SHAPES)
    assert all(stack[1:3] == ["small", "burn"] for stack in found
               if stack[0] == "spin" and not is_cut(stack))
    assert_hot_line(FRAMES_JS, "spin", "the hot line")
    calls = {frames[2] for frames in frames_with_lines() if frames[2:] and frames[0][0] == "spin"}
    assert calls == {("burn", str(FRAMES_JS), line_with(FRAMES_JS, "small(2000)"))}
    assert whole_share(found) > 0.97


def check_node_tiers(node):
    check_node_shapes(node)
    assert "spin (inlined)" in plumb("script", "-F", "ip,sym").stdout
    check_node_shapes(node, "--max-opt=0")
    check_node_shapes(node, "--always-sparkplug", "--max-opt=1")
    if int(run(node, "-p", "parseInt(process.versions.node)").stdout) >= 24:
        check_node_shapes(node, "--max-opt=2")


def check_node_churn(node):
    record(node, "--expose-gc", FRAMES_JS, "churn")
    assert_dead_functions_keep_their_names(("callEven", "callOdd"))


def check_node_account(node):
    account = re.findall(r"([^ (]+):(\d+):\d+", record_server(node, FRAMES_JS, "serve"))
    ours = [(file, str(line)) for _, file, line in waiting_frames("waiter")]
    assert len(ours) > 5 and ours[1:] == account[1:]


def check_node_agrees_with_its_profiler(node):
    """Both see the same run. V8's own profiler often lacks the functions inlined in `burn`."""
    record(node, "--cpu-prof", "--cpu-prof-name=own.json", FRAMES_JS, "shapes")
    profile = json.loads(Path("own.json").read_text())
    nodes = {node["id"]: node for node in profile["nodes"]}
    parents = {child: node["id"] for node in nodes.values() for child in node.get("children", [])}
    theirs = set()
    for sample in set(profile["samples"]):
        names = []
        while sample:
            frame = nodes[sample]["callFrame"]
            names += [frame["functionName"]] if frame["url"].endswith("frames.js") else []
            sample = parents.get(sample)
        theirs.add(tuple(name for name in names if name))
    ours = Counter(tuple(name for name, file, _ in frames
                         if file == str(FRAMES_JS) and name != "(anonymous)")
                   for frames in frames_with_lines())
    common = [stack for stack, count in ours.items()
              if count > 50 and stack[:1] == ("spin",) and "descend" not in stack]
    common = [stack[stack.index("burn"):] for stack in common]
    theirs = {stack[stack.index("burn"):] for stack in theirs if "burn" in stack}
    assert len(common) >= 5 and [stack for stack in common if stack not in theirs] == []


def check_perf_reads_native_frames(perf, *command):
    record(*command)
    theirs = subprocess.run([perf, "script", "-F", "ip", "--no-inline", "--max-stack", "9000"],
                            capture_output=True, text=True, check=True)
    blocks = [block for block in theirs.stdout.split("\n\n") if block.strip()]
    assert len(blocks) == len(stacks()) > 100, theirs.stderr
    assert "_start" in run(perf, "script", "-F", "ip,sym", "--no-inline").stdout
