"""annotate --stdio, against objdump and against recordings with known values."""

import re
import shutil
from pathlib import Path

import pytest
from harness import RECORDINGS, WORKLOADS, build, needs_shared, needs_x86, plumb, record, run
from synthetic import ANY_BRANCH, BRANCH_STACK, PLAIN, Program, Recording

INSTRUCTION = re.compile(r"^ +([\d.]+)([ \d.]*) : +([0-9a-f]+):  (.) (.*)", re.M)


def instructions(*flags):
    return INSTRUCTION.findall(plumb("annotate", "--stdio", *flags).stdout)


def addresses_by_objdump(objdump, program, function):
    text = run(objdump, f"--disassemble={function}", "--no-show-raw-insn", program).stdout
    return [int(address, 16) for address in re.findall(r"^ *([0-9a-f]+):\t", text, re.M)]


def sample_at(program, addresses, arch="x86_64"):
    segment = re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R.E",
                        run("readelf", "-lW", program).stdout)
    offset, start, size = (int(number, 16) for number in segment.groups())
    recording = Recording(arch=arch)
    recording.event("cycles")
    recording.map(program, start, size, offset)
    for address in addresses:
        recording.sample(address)
    recording.write()


def test_source_and_inlined_origins():
    record(build("shapes.c"), 0.02)
    text = plumb("annotate", "inner_b", "--stdio").stdout
    assert "<inliner>:" in text and text.startswith("# Percent ") and "IPC" not in text
    assert re.search(r"in inner_b, inlined in outer \(shapes.c:\d+\), inlined in inliner .*\n"
                     r" +: shapes.c:\d+  SPIN\(8\);\n", text)
    assert sum(float(line[0]) for line in INSTRUCTION.findall(text)) == pytest.approx(100, abs=0.2)
    assert "SPIN" not in plumb("annotate", "-s", "inliner", "--no-source").stdout
    assert plumb("annotate").stdout.count("Source code & Disassembly of shapes") >= 7
    assert "no samples in absent" in plumb("annotate", "absent", status=1).stderr


def test_a_source_that_was_edited_after_the_build_is_marked():
    source = Path(shutil.copy(WORKLOADS / "shapes.c", "edited.c")).absolute()
    record(build(source, f"-I{WORKLOADS}"), 0.02)
    assert "changed" not in plumb("annotate", "inliner").stdout
    source.write_text("\n" + source.read_text())
    lines = re.findall(r": edited.c:\d+  (.*)", plumb("annotate", "inliner").stdout)
    assert lines and all(line.startswith("[file changed since the build]") for line in lines)


@pytest.mark.parametrize("triple, flags, arch", [
    ("x86_64-linux-gnu", "", "x86_64"), ("arm-linux-gnueabihf", "-marm", "armv7l"),
    ("arm-linux-gnueabihf", "-mthumb", "armv7l"), ("aarch64-linux-gnu", "", "aarch64"),
    ("powerpc-linux-gnu", "", "ppc"), ("powerpc64le-linux-gnu", "", "ppc64le"),
])
def test_each_architecture(triple, flags, arch):
    program = build("loop.c", "-O0", "-no-pie", "-fno-pie", *flags.split(), cc=f"{triple}-gcc")
    true = addresses_by_objdump(f"{triple}-objdump", program, "middle")
    sample_at(program, [true[1]] + [true[4]] * 3, arch)
    found = instructions("middle")
    assert [int(line[2], 16) for line in found][:12] == true[:12]
    assert [line[0] for line in found][:5] == ["0.00", "25.00", "0.00", "0.00", "75.00"]
    assert any(line[3] == "→" and re.search(r"<leaf(\+0x8)?>$", line[4]) for line in found)
    for mark in "↓↑":
        assert any(line[3] == mark and "<middle+0x" in line[4] for line in found)


@needs_x86
def test_what_cannot_be_decoded_loses_no_sample_and_no_instruction():
    program = build("vectors.c", "-no-pie")
    true = addresses_by_objdump("objdump", program, "vectors")
    sample_at(program, [true[0], true[-1]])
    found = instructions("-n")
    assert [int(line[2], 16) for line in found] == true
    if "libcapstone.so.4" in run("/sbin/ldconfig", "-p").stdout:  # later ones decode them
        assert any(line[4].startswith("(undecoded) 62 ") for line in found)
    # Addresses in the middle of instructions, as only a damaged recording has.
    sample_at(program, range(true[0], true[-1], 3))
    assert sum(int(line[0]) for line in instructions("-n")) == len(range(true[0], true[-1], 3))


@needs_x86
@pytest.mark.parametrize("order", "<>")
def test_ipc_and_cycles(order, tmp_path):
    program = Program(tmp_path)
    leaf = addresses_by_objdump("objdump", program.path, "leaf")
    recording = program.recording(order, fields=PLAIN | BRANCH_STACK, branches=ANY_BRANCH)
    for cycles in (10, 30):
        recording.sample(leaf[0], branches=[(leaf[-1], program.middle + 9, "P", cycles),
                                            (program.middle + 4, leaf[0], "P", 99)])
    recording.write()
    text = plumb("annotate", "leaf").stdout
    ipc = f"{len(leaf) / 20:.2f}"
    assert [line[1].split() for line in INSTRUCTION.findall(text)] == (
        [[ipc]] * (len(leaf) - 1) + [[ipc, "20"]])
    assert "Percent    IPC  Cycle |" in text and "# IPC " in text and "# Cycle " in text


@needs_shared
@pytest.mark.parametrize("board", ["armhf", "arm64", "ppc32be"])
def test_board_recordings(board):
    folder = RECORDINGS / "boards" / board
    found = instructions("-f", "-i", folder / "shapes-g.data", "--symfs", folder / "sysroot",
                         "in_alloca")
    assert sum(float(line[0]) for line in found) == pytest.approx(100, abs=0.2)
    assert not any("undecoded" in line[4] and float(line[0]) for line in found)
