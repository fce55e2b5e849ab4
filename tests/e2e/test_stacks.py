"""Stacks of the kinds that trip unwinders."""

import os
import re

import pytest
from harness import (
    PLUMB, SHAPES, WORKLOADS, assert_true, build, descent, is_cut, needs_bpf, needs_root, needs_x86,
    plumb, record, run, stacks, whole_share, with_leaf,
)

ROOTS = ("_start", "_dl_start_user", "clone", "clone3", "__clone3")


def hard_case(name, *build_flags, flags=("-g",), arguments=()):
    record(build("hard_cases.c", "-fno-builtin", *build_flags), name, *arguments, flags=flags)
    return stacks()


def assert_called_by(found, callers, least=0.9):
    """Most stacks are under those callers, and each of those is whole."""
    own = [stack for stack in found if callers[0] in stack]
    assert len(own) > least * len(found) > 100
    for stack in own:
        at = stack.index(callers[0])
        assert stack[at:at + len(callers)] == callers and not is_cut(stack), stack


@needs_bpf
@pytest.mark.parametrize("depth", [1024, 4000, 8000])
def test_deep_stacks_are_whole(depth):
    said = record(build("deep.c"), depth, 0.3, flags=["-g", "-F", 499]).stderr
    assert_true(stacks("--no-inline"), descent(depth))
    assert re.search(r"(100|99)\.\d% of stacks are whole", said.splitlines()[-1])


@needs_bpf
def test_more_frames_than_a_record_holds_are_marked():
    record(build("deep.c"), 9000, 0.3, flags=["-g", "-F", 299])
    for stack in with_leaf(stacks("--no-inline"), "burn_left"):
        assert len(stack) > 8000 and stack[-1] == "[cut: depth limit]"


@needs_bpf
def test_more_bytes_than_are_copied_are_marked():
    record(build("deep.c"), 2000, 0.2, flags=["--call-graph", "dwarf,100000"])
    for stack in with_leaf(stacks("--no-inline"), "burn_left"):
        assert 700 < len(stack) < 1100 and stack[-1] == "[cut: copy ended]"


@needs_bpf
def test_a_full_ring_gives_no_wrong_stack():
    """A ring can fill so exactly that a sample is lost with its copy, so it is filled thrice."""
    script = f"kill -STOP $PPID; {build('deep.c')} 900 0.2; kill -CONT $PPID; ./deep 900 0.1;"
    record("sh", "-c", 3 * script, flags=["-g", "-m", "512K"])
    assert_true(stacks("--no-inline"), descent(900), may_be_cut=True)
    assert "[cut: copy lost]" in {stack[-1] for stack in stacks("--no-inline") if stack}


@needs_bpf
def test_deep_stacks_outlast_a_stalled_recorder():
    """Sent whole each time, these would fill the ring four times over."""
    script = f"kill -STOP $PPID; {build('deep.c')} 4000 0.3; kill -CONT $PPID"
    record("sh", "-c", script, flags=["-g", "-F", 499])
    assert_true(stacks("--no-inline"), descent(4000))


@needs_bpf
@pytest.mark.parametrize("ring", ["16M", "1M"])
def test_processes_that_share_a_cpu_get_none_of_each_others_pages(ring):
    depths = (2500, 2800, 3100, 3400)  # more pages in all than a CPU keeps
    starts = [f"{build('deep.c', name=f'deep{depth}')} {depth} 0.15 &" for depth in depths]
    cpu = min(os.sched_getaffinity(0))
    record("taskset", "-c", cpu, "sh", "-c", f"{' '.join(starts)} wait",
           flags=["-g", "-F", 499, "-m", ring])
    for depth in depths:
        found = stacks("--no-inline", "--comms", f"deep{depth}")
        assert_true(found, descent(depth), may_be_cut=ring == "1M")


def restless_routes(depth):
    def function_of(level, period):
        return "hollow" if level % 50 == 0 else "straight" if level % period else "detour"

    return [" ".join([f"burn_{route}", *(function_of(level + 1, period) for level in range(depth)),
                      "main"]) for route, period in enumerate([2, 7, 23])]


@needs_bpf
@pytest.mark.parametrize("depth", [12, 49, 300, 900])  # the last has more pages than a CPU keeps
def test_stacks_that_change_in_scattered_pages(depth):
    record(build("restless.c"), depth, 0.3, flags=["-g", "-F", 499])
    assert_true(stacks("--no-inline"), restless_routes(depth))


@needs_bpf
def test_pages_that_a_full_ring_refused_are_sent_again():
    program = build("restless.c")
    script = f"kill -STOP $PPID; {program} 100 0.1 & sleep 0.05; kill -CONT $PPID; wait;"
    said = record("sh", "-c", 4 * script, flags=["-g", "-m", "512K"]).stderr
    assert_true(stacks("--no-inline"), restless_routes(100), may_be_cut=True)
    assert "lost" in said.lower()


@needs_bpf
def test_a_frame_with_untouched_pages_is_whole():
    record(build("shapes.c"), 0.3)
    assert_true(stacks(), ["in_big_frame big_frame main"])


@needs_bpf
def test_a_deep_thread_is_whole():
    found = hard_case("deep_thread", flags=["-g", "-F", 499])
    assert_true(found, [f"spin {'descend ' * 3000}thread_body"])


@needs_bpf
def test_a_coroutine_ends_at_its_entry():
    for stack in with_leaf(hard_case("coroutine", flags=["-g", "-F", 499]), "spin"):
        assert stack == ["spin", *["descend"] * 1500, "coroutine_body"]


@needs_bpf
@pytest.mark.parametrize("event", ["page-faults", "context-switches"])
def test_any_event_gets_whole_stacks(event):
    plumb("record", "-e", event, "-c", 1, "-g", build("shapes.c"), 0.3)
    found = stacks("--no-inline")
    assert len(found) > 3 and whole_share(found) > 0.95
    assert any("main" in stack for stack in found)


@needs_root
def test_kernel_and_user_frames_are_joined():
    found = hard_case("ask_kernel")
    joined = [stack for stack in found if "cpu_clock_get" in " ".join(stack)]
    assert len(joined) > 10 and whole_share(found) >= 0.995
    assert all("ask_kernel main" in " ".join(stack) for stack in joined)


@needs_root
def test_threads_that_start_and_end_all_the_time():
    assert whole_share(hard_case("churn_threads", flags=["-g", "-F", 20000])) >= 0.995


def test_a_frameless_leaf_keeps_its_caller_with_frame_pointers():
    found = hard_case("clear", "-fno-omit-frame-pointer", flags=["--call-graph", "fp"])
    assert_called_by(found, ["clear", "main"])


def test_the_vdso():
    assert_called_by(hard_case("tell_time"), ["tell_time", "main"])
    assert "[vdso]" in plumb("report", "--sort", "dso", "-g", "none").stdout


@needs_x86
@pytest.mark.parametrize("flags", ["", "-Wl,-z,ibtplt", "-Wl,-z,now", "-static", "-fuse-ld=lld",
                                   "-fuse-ld=mold", "-fuse-ld=lld -Wl,-z,force-ibt"])
def test_a_stub_has_its_name_and_its_caller(flags):
    found = hard_case("step_through", *flags.split())
    in_stub = [stack[stack.index("strlen@plt"):] for stack in found if "strlen@plt" in stack]
    assert_true(in_stub, ["strlen@plt step_through main"])


@pytest.mark.parametrize("flags", [[], ["-fno-omit-frame-pointer"]])
def test_prologues_and_epilogues(flags):
    assert_true(hard_case("call_tiny", *flags), ["tiny call_tiny main"])


def test_the_loader_before_main_and_lazy_binding(monkeypatch):
    program = build("hard_cases.c", "-fno-builtin", "-Wl,-z,lazy")
    record("sh", "-c", f"for i in $(seq 60); do {program}; done; true")
    loading = [stack for stack in stacks("--comms", "hard_cases", "--no-inline")
               if any(name.startswith("_dl_") for name in stack)]
    assert len(loading) > 5 and all(stack[-1] in ROOTS for stack in loading)
    monkeypatch.setenv("LD_BIND_NOT", "1")  # every call goes through the binder
    record(program, "measure")
    assert_called_by(stacks(), ["measure", "main"])


def test_nested_signal_handlers():
    truth = "spin inner_handler ... outer_handler ... nest_signals main"
    assert_true(hard_case("nest_signals"), [truth])


@needs_x86
def test_a_signal_trampoline_without_unwind_information():
    assert_true(hard_case("own_restorer"), ["spin inner_handler ... own_restorer main"])


def test_a_handler_on_another_stack_is_never_wrong():
    truth = "spin inner_handler ... outer_handler ... nest_signals other_stack main"
    assert_true(hard_case("other_stack"), [truth], may_be_cut=True)


@needs_x86
@pytest.mark.parametrize("flags", [[], ["-fno-omit-frame-pointer"]])
def test_code_without_unwind_information(flags):
    assert_true(hard_case("call_framed", *flags), ["spin framed call_framed main"])
    assert_true(hard_case("call_generated", *flags), ["spin ... call_generated main"])
    assert_true(hard_case("call_bare", *flags), ["spin bare call_bare main"])


def test_libraries_that_reuse_an_address():
    paths = [build("library.c", "-shared", "-fPIC", f"-DINNER=in_{name}", name=f"{name}.so")
             for name in ("one", "two")]
    found = hard_case("load_in_turn", arguments=paths)
    assert_true(found, ["in_one work load_in_turn main", "in_two work load_in_turn main"])
    assert 0.5 < len(with_leaf(found, "in_one")) / len(with_leaf(found, "in_two")) < 2


def test_hundreds_of_short_processes():
    build("deep.c")
    record("sh", "-c", "seq 300 | xargs -P 8 -I{} sh -c 'exec ./deep 4 0.004'")
    found = stacks()
    assert_true(found, descent(4))
    assert whole_share(found) >= 0.995
    assert run("perf", "buildid-list").stdout.count("/deep\n") == 1


@needs_bpf
def test_no_stack_is_cut_while_exec_replaces_the_program():
    record("sh", "-c", "for i in $(seq 400); do /bin/true; done", flags=["-g", "-F", 9999])
    in_exec = [stack for stack in stacks("--no-inline") if "load_elf_binary" in stack]
    assert len(in_exec) > 100 and whole_share(in_exec) >= 0.995


@needs_root
def test_reused_process_ids():
    """In a PID namespace of its own, asking clone3 for an id gives two programs the same one."""
    start = build("with_pid.c")
    script = f"{start} 100 {build('deep.c')} 3 0.2; {start} 100 {build('shapes.c')} 0.2"
    run("unshare", "--pid", "--fork", "--mount-proc", PLUMB, "record", "-g", "sh", "-c", script)
    assert_true(stacks("--pid", 100), descent(3) + SHAPES)


@needs_x86
def test_a_32_bit_process():
    headers = ["-m32", "-idirafter", "/usr/include/x86_64-linux-gnu"]
    record(build("shapes.c", *headers), 0.3)
    assert_true(stacks(), SHAPES)
    assert_called_by(hard_case("tell_time", *headers), ["tell_time", "main"])


@needs_bpf
@pytest.mark.parametrize("command", [
    ["python3-dbg", WORKLOADS / "interpret.py", 1],
    ["clang++", "-std=c++17", "-fsyntax-only", WORKLOADS / "compile.cpp"]])
def test_real_programs(command):
    run(command[0], "--version")
    record(*command, flags=["-g", "-F", 999])
    assert whole_share(stacks("--no-inline")) >= 0.995
