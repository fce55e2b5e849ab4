"""Code that has no unwind table, or a wrong one: assembly, musl, and what runtimes generate."""

import os
import re
from pathlib import Path

import pytest
from harness import (
    SHAPES_WITHOUT_INLINES, WORKLOADS, as_ordinary_user, assert_true, build, is_cut, needs_bpf,
    needs_x86, perf_record, plumb, record, run, stacks, whole_share, with_leaf,
)

pytestmark = needs_x86
NO_TABLES = ["-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]


@needs_bpf
@pytest.mark.parametrize("library", ["gmp", "sha"])
def test_hand_written_loops_lead_to_main(library):
    record(build("assembly.c", "-lgmp", "-lcrypto"), library)
    found = stacks("--no-inline")
    assert whole_share(found) > 0.98
    assert sum("outer main" in " ".join(stack) for stack in found) > 0.95 * len(found)


@pytest.mark.parametrize("cc, flags", [("musl-gcc", ["-static"]), ("musl-gcc", []), ("gcc", [])])
def test_a_program_with_no_tables_at_all(cc, flags):
    record(build("shapes.c", *NO_TABLES, *flags, cc=cc), 0.3)
    assert_true(stacks(), SHAPES_WITHOUT_INLINES)


def test_and_with_no_symbols_either():
    named = build("shapes.c", *NO_TABLES, "-static", "-Wl,--build-id", cc="musl-gcc")
    run("strip", "-o", "stripped", named)
    record("./stripped", 0.3, flags=["-g", "-N"])
    os.replace(named, "stripped")  # the same build, now with names
    assert_true(stacks(), SHAPES_WITHOUT_INLINES)


def test_an_interpreter_whose_table_is_wrong_in_its_helpers():
    record("luajit", "-joff", "-e",
           "local x = 1 while os.clock() < 0.4 do for i = 1, 1e6 do x = (x * 31 + i) % 997 end end")
    found = [stack for stack in stacks("--no-inline") if "lua_pcall" in stack or len(stack) < 3]
    assert len(found) > 300 and all(stack[-1] == "_start" or is_cut(stack) for stack in found)
    assert whole_share(found) > 0.95


def under_spin():
    return {" ".join(stack[:4]) for stack in with_leaf(stacks("--no-inline"), "spin")}


def test_generated_code_does_not_pass_off_an_outer_frame_pointer_as_its_own():
    record(build("logs_code.c", "-fno-omit-frame-pointer"))
    assert under_spin() == {"spin generated [cut: no unwind info]"}
    assert "jitdump with unwinding records" in " ".join(
        plumb("doctor", "-i", "perf.data").stdout.split())


@pytest.mark.parametrize("recorder", [
    record, lambda *command: perf_record("-k", 1, "--call-graph", "dwarf", *command)])
def test_the_unwinding_records_of_a_jitdump_are_used(recorder):
    recorder(build("logs_code.c"), "table")
    assert under_spin() == {"spin generated run_generated main"}


def test_code_in_a_memory_file_is_no_missing_binary():
    record(build("memory_file.c"))
    assert under_spin() == {"spin [unknown] main __libc_start_call_main"}


def test_java_without_frame_pointers_hides_no_caller():
    run("javac", "-d", ".", WORKLOADS / "Generated.java")
    pid = record("java", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Generated::*",
                 "Generated").stdout.split()[0]
    found = [stack for stack in stacks("--no-inline") if stack and "innerSpin" in stack[0]]
    Path(f"/tmp/perf-{pid}.map").unlink()
    assert len(found) > 100 and whole_share(found) > 0.8
    for stack in found:
        truth = r"innerSpin.*;.*(outerSpin|Interpreter).*;.*(main|Interpreter).*;.*Stub"
        assert is_cut(stack) or re.search(truth, ";".join(stack))


def test_frame_pointers_go_on_where_the_kernels_copy_ends():
    program = build("awkward.c", "-fno-omit-frame-pointer")
    run(*as_ordinary_user(), "record", "-g", "-F", 999, program, "buffer", 20)
    for stack in with_leaf(stacks("--no-inline"), "second_half"):
        assert stack[:3] == ["second_half", "buffer", "main"]
