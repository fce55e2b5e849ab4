"""Other architectures, from the registers and stacks of real programs under qemu-user, which stops
them at any instruction, and from recordings made on boards."""

import gzip
import os
import re
from pathlib import Path

import pytest
from harness import (
    RECORDINGS, SHAPES, WORKLOADS, assert_true, is_cut, judge, needs_shared, plumb, run, stacks,
    whole_share,
)

TRIPLES = {
    "arm": "arm-linux-gnueabihf", "aarch64": "aarch64-linux-gnu", "ppc": "powerpc-linux-gnu",
    "ppc64": "powerpc64-linux-gnu", "ppc64le": "powerpc64le-linux-gnu",
    "riscv64": "riscv64-linux-gnu",
}
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
DEEPEST = "leaf with_floats with_list with_alloca with_big_frame sometimes chooser for_ever".split()
CALLS = [" ".join(DEEPEST[at:]) for at in range(len(DEEPEST))] + [
    f"{inner} chooser for_ever"
    for inner in ("jumper", "after_jump", "measurer", "sorter", "compare ... sorter")
]
OUTER = {"main": "main", "thread": "in_thread", "signal": "in_handler ... main"}


def sample_calls(cpu, flags, place="main"):
    """`flags` are for the program under test, and may start with clang."""
    triple, words = TRIPLES[cpu], flags.split()
    gcc = [f"{triple}-gcc"]
    compiler = ["clang", f"--target={triple}"] if "clang" in words else gcc
    link_flags = [word for word in words if word == "-static"]
    words = [word for word in words if word not in ("clang", "-static")]
    run(*compiler, "-O2", "-fPIE", "-fno-builtin", *words, "-c", WORKLOADS / "calls.c")
    run(*gcc, "-O1", WORKLOADS / "self_sampler.c", "calls.o", *link_flags, "-o", "calls")
    options = ["-cpu", "max,pauth-impdef=on"] if cpu == "aarch64" else []
    run(f"qemu-{cpu}", *options, "./calls", place,  # QEMU 8.1 has renamed the setting
        env={**os.environ, "QEMU_LD_PREFIX": f"/usr/{triple}", "QEMU_SINGLESTEP": "1",
             "QEMU_ONE_INSN_PER_TB": "1"})
    return [[name.lstrip(".") for name in stack] for stack in stacks("--no-inline")]


def assert_calls_are_true(found, place="main"):
    found = found[len(found) // 3:]  # by then it has started
    verdicts = judge(found, [f"{truth} {OUTER[place]}" for truth in CALLS])
    assert sum(verdict.total() for verdict in verdicts.values()) > len(found) / 3
    assert not any(verdict["wrong"] for verdict in verdicts.values()), verdicts
    # Those in the C library and its stubs, too.
    outer = f"for_ever {OUTER[place].split()[0]}"
    assert not [stack for stack in found if not is_cut(stack) and outer not in " ".join(stack)]
    assert whole_share(found) >= 0.995, {tuple(stack) for stack in found if is_cut(stack)}


@pytest.mark.parametrize("cpu, flags", [
    ("arm", "-g"), ("arm", "-funwind-tables"), ("arm", ""), ("arm", "-marm -funwind-tables"),
    ("arm", "-marm -mapcs-frame -fno-omit-frame-pointer -static"),
    ("arm", "clang -g -mthumb -funwind-tables"),
    ("aarch64", "-mbranch-protection=standard"), ("aarch64", NO_TABLES), ("aarch64", "clang"),
    ("ppc", ""), ("ppc", f"{NO_TABLES} -static"), ("ppc64", ""), ("ppc64le", ""),
    ("riscv64", "-g"), ("riscv64", NO_TABLES),
])
def test_every_instruction_has_its_true_stack(cpu, flags):
    assert_calls_are_true(sample_calls(cpu, flags))


@pytest.mark.parametrize("cpu", TRIPLES)
def test_a_thread_is_whole(cpu):
    assert_calls_are_true(sample_calls(cpu, "", "thread"), "thread")


# PowerPC's signal frames are described by its vDSO, which qemu-user lacks.
@pytest.mark.parametrize("cpu", ["arm", "aarch64", "riscv64"])
def test_a_signal_handler_leads_to_the_interrupted_code(cpu):
    assert_calls_are_true(sample_calls(cpu, "", "signal"), "signal")


@pytest.mark.parametrize("cpu", ["arm", "aarch64", "riscv64"])
def test_a_stub_has_its_name(cpu):
    assert_true(sample_calls(cpu, ""), ["strlen@plt measurer chooser for_ever main"])


def board_stacks(board, name, monkeypatch):
    folder = RECORDINGS / "boards" / board
    Path("kallsyms").write_bytes(gzip.decompress((folder / "kallsyms.gz").read_bytes()))
    monkeypatch.setenv("PERF_BUILDID_DIR", str(folder / "buildids"))
    return stacks("-i", folder / name, "--symfs", folder / "sysroot", "--kallsyms", "kallsyms")


@needs_shared
@pytest.mark.parametrize("board", ["armhf", "arm64", "ppc32be"])
def test_stack_copies_from_boards(board, monkeypatch):
    assert_true(board_stacks(board, "shapes-dwarf.data", monkeypatch), SHAPES)


@needs_shared
@pytest.mark.parametrize("board, name", [("arm64", "shapes-fp-g"), ("ppc32be", "shapes-g")])
def test_chains_from_boards_have_each_caller_once(board, name, monkeypatch):
    truths = [truth for truth in SHAPES if not re.search("signaller", truth)]
    assert_true(board_stacks(board, f"{name}.data", monkeypatch), truths)


@needs_shared
@pytest.mark.parametrize("board, name", [("armhf", "shapes-g"), ("ppc32be", "shapes-g")])
def test_kernel_chains_from_boards_have_only_frames(board, name, monkeypatch):
    found = [stack for stack in board_stacks(board, f"{name}.data", monkeypatch)
             if "__ret_fast_syscall" in stack or "system_call_exception" in stack]
    assert len(found) > 10
    assert all(stack[0] != stack[1] and "[unknown]" not in stack[:2] for stack in found), found


@needs_shared
@pytest.mark.parametrize("other", ["arm64", "ppc32be"])
def test_another_kernels_symbols_are_refused(other):
    boards = RECORDINGS / "boards"
    Path("kallsyms").write_bytes(gzip.decompress((boards / other / "kallsyms.gz").read_bytes()))
    done = plumb("script", "-f", "-i", boards / "armhf/shapes-g.data", "--kallsyms", "kallsyms",
                 "-F", "ip,sym")
    assert "another kernel" in done.stderr and "sys_" not in done.stdout
