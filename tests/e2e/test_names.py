"""Names, from wherever they are kept, and never from another build."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import (
    SHAPES, SHAPES_WITHOUT_INLINES, WORKLOADS, assert_true, build, build_id, descent, is_cut, need,
    needs_root, needs_x86, plumb, record, rows_by_symbol, run, stacks, with_leaf,
)


def split_off_debug_info(program, to):
    os.makedirs(os.path.dirname(to) or ".", exist_ok=True)
    run("objcopy", "--only-keep-debug", program, to)
    run("strip", program)


def assert_full_names(*flags):
    assert_true(stacks(*flags), SHAPES)
    assert "shapes.c:" in plumb("report", "--sort", "srcline", "-g", "none", *flags).stdout


def test_a_build_id_folder():
    program = build("shapes.c")
    identity = build_id(program)
    folder = f"root/usr/lib/debug/.build-id/{identity[:2]}"
    split_off_debug_info(program, f"{folder}/{identity[2:]}.debug")
    record(program, 0.2)
    assert "in_handler" not in plumb("script").stdout
    assert_full_names("--symfs", "root")


@pytest.mark.parametrize("place, flags", [
    ("shapes.debug", []), (".debug/shapes.debug", []), ("shapes.debug", ["-Wl,--build-id=none"]),
    ("shapes.debug", ["-fno-asynchronous-unwind-tables"])])
def test_a_debug_link(place, flags):
    program = build("shapes.c", *flags)
    split_off_debug_info(program, place)
    run("objcopy", f"--add-gnu-debuglink={place}", program)
    record(program, 0.2)
    assert_full_names()
    run("objcopy", "--only-keep-debug", build("shapes.c", "-O1", *flags, name="other"), place)
    assert "in_handler" not in plumb("script").stdout


def test_dwz():
    program = build("shapes.c")
    run("dwz", "-m", "common.debug", program, build("shapes.c", "-O3", name="other"))
    record(program, 0.2)
    assert_full_names()
    os.remove("common.debug")
    assert "common.debug" in plumb("report").stderr
    assert_true(stacks(), SHAPES_WITHOUT_INLINES)


@pytest.mark.parametrize("cc, version", [("gcc", 4), ("gcc", 5), ("clang", 4), ("clang", 5)])
def test_split_dwarf(cc, version):
    run(cc, "-O2", f"-gdwarf-{version}", "-gsplit-dwarf", "-c", WORKLOADS / "shapes.c")
    run(cc, "shapes.o", "-pthread", "-o", "shapes")
    record("./shapes", 0.2)
    assert_full_names()
    os.remove("shapes.dwo")
    assert ".dwo" in plumb("report").stderr
    assert_true(stacks(), SHAPES_WITHOUT_INLINES)


@pytest.mark.parametrize("cc, version, packer", [
    ("gcc", 4, "dwp"), ("clang", 4, "llvm-dwp"), ("clang", 5, "llvm-dwp")])
def test_a_package_of_split_dwarf(cc, version, packer):
    flags = ["-O2", f"-gdwarf-{version}", "-gsplit-dwarf", "-c"]
    run(cc, *flags, WORKLOADS / "library.c", WORKLOADS / "shapes.c")
    run(cc, "library.o", "shapes.o", "-pthread", "-o", "shapes")
    run(packer, "library.dwo", "shapes.dwo", "-o", "shapes.dwp")
    os.remove("shapes.dwo")
    record("./shapes", 0.2)
    assert_full_names()
    assert "shapes" not in plumb("archive").stderr
    for gone in ("shapes", "shapes.dwp"):
        os.remove(gone)
    run("tar", "xf", "perf.data.tar.bz2", "-C", ".debug")
    assert_full_names()


def test_mini_debug_info():
    program = build("shapes.c")
    split_off_debug_info(program, "mini")
    run("strip", "--strip-debug", "mini")
    run("xz", "mini")
    run("objcopy", "--add-section", ".gnu_debugdata=mini.xz", program)
    record(program, 0.2)
    assert_true(stacks(), SHAPES_WITHOUT_INLINES)


def test_a_stripped_copy_hides_no_better_one():
    program = build("shapes.c")
    shutil.copy(program, "full")
    run("strip", program)
    record(program, 0.2)
    shutil.copy("full", program)
    assert_full_names()
    record(program, 0.2)
    run("strip", program)
    assert_full_names()


def test_a_stripped_function_does_not_get_its_neighbours_name():
    library = build("library.c", "-shared", "-fPIC", "-s", "-fno-toplevel-reorder", name="lib.so")
    record(build("hard_cases.c"), "load_in_turn", library)
    in_work = [stack for stack in stacks("--dsos", "lib.so") if "work" in stack]
    assert_true(in_work, ["[unknown] work load_in_turn main"])


@pytest.mark.parametrize("link_flags", [[], ["-Wl,--build-id=none"]])
def test_a_rebuilt_binary_lends_no_names(link_flags):
    record(build("deep.c", *link_flags, name="program"), 2, 0.1, flags=["-g", "-N"])
    build("shapes.c", *link_flags, name="program")
    done = plumb("script", "--dsos", "program", "-F", "ip,sym")
    assert re.search("program (is another build|has been replaced)", done.stderr)
    assert "[unknown]" in done.stdout and not re.search(r"\bin_|\bmain\b", done.stdout)


@pytest.mark.threaded
def test_a_binary_that_is_replaced_and_deleted_while_recording():
    build("deep.c")
    build("shapes.c")
    script = "cp deep a; ./a 2 0.2; rm a; cp shapes a; ./a 0.2; rm a deep shapes"
    record("sh", "-c", script)
    assert_true(stacks(), descent(2) + SHAPES)


@needs_root
def test_a_container_that_has_gone():
    build("shapes.c")
    os.mkdir("private")
    script = "mount -t tmpfs none private && mv shapes private && private/shapes 0.3"
    record("unshare", "--mount", "--pid", "--fork", "sh", "-c", script)
    assert not os.listdir("private")
    assert_full_names()


@pytest.mark.parametrize("cc", ["g++", "clang++"])
def test_cpp(cc):
    record(build("mangled.cpp", cc=cc))
    grid = "geometry::Grid<long, 3>::"
    assert with_leaf(stacks(), grid + "step")[0][:3] == [grid + "step", grid + "run", "main"]
    assert "_ZN8geometry4GridIlLi3EE3runEPKc" in plumb("script", "--no-demangle").stdout
    assert "%" in plumb("report", "--symbols", f"{grid}run,main").stdout


@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"],
                                   ["-Csplit-debuginfo=packed"]])
def test_rust(flags):
    run("rustc", "-O", "-g", *flags, WORKLOADS / "mangled.rs",
        env={**os.environ, "RUSTC_BOOTSTRAP": "1"})
    record("./mangled")
    wanted = "mangled::geometry::step;mangled::geometry::run;mangled::main"
    found = stacks()
    assert sum(wanted in ";".join(stack) for stack in found) > 0.8 * len(found)


def assert_generated_names(inner, outer, root):
    spinning = [stack for stack in stacks("--no-inline") if stack and inner in stack[0]]
    assert len(spinning) > 100
    whole = [stack for stack in spinning if not is_cut(stack)]
    assert len(whole) >= 0.99 * len(spinning)
    assert all(re.search(outer, stack[1]) and root in stack for stack in whole)


@needs_x86
@pytest.mark.parametrize("flag, functions", [("--perf-basic-prof", 0), ("--perf-prof", 20000)])
def test_node(flag, functions):
    need("node")
    record("node", flag, "--interpreted-frames-native-stack", WORKLOADS / "generated.js", functions)
    try:
        assert_generated_names("innerSpin", "outerSpin", "_start")
    finally:
        pid = plumb("script", "-F", "pid").stdout.split()[0]
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


@needs_x86
def test_java():
    run("javac", "-d", ".", WORKLOADS / "Generated.java")
    pid = record("java", "-XX:+PreserveFramePointer", "-XX:CompileCommand=quiet",
                 "-XX:CompileCommand=dontinline,Generated::*", "Generated").stdout.split()[0]
    try:
        assert_generated_names("innerSpin", "outerSpin|Interpreter", "start_thread")
    finally:
        os.remove(f"/tmp/perf-{pid}.map")


@pytest.fixture
def kernel_recording():
    """Records time in the kernel. Gives its hottest function and that one's line in kallsyms."""
    record("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=5000")
    rows = rows_by_symbol("--no-children", "--no-inline", "--dsos", "[kernel.kallsyms]")
    hottest = max(rows, key=lambda name: rows[name].numbers[0])
    symbols = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    assert hottest in {symbol[2] for symbol in symbols}
    return hottest, symbols


@needs_root
@pytest.mark.parametrize("line", ["{:x} {} {}\n", "{:X}\t{}  {} \r\n\r\n"])
def test_kallsyms_from_another_boot(kernel_recording, line):
    hottest, symbols = kernel_recording
    moved = (line.format(int(address, 16) - 0x400000, kind, "renamed" if name == hottest else name)
             for address, kind, name, *module in symbols
             if not module and int(address, 16) > 1 << 31)
    Path("symbols").write_text("".join(moved), newline="")
    assert rows_by_symbol("--no-children", "--kallsyms", "symbols")["renamed"].numbers == (
        rows_by_symbol("--no-children", "--no-inline")[hottest].numbers)


@needs_root
def test_vmlinux(kernel_recording):
    """A file with the running kernel's build id, and one function that covers all its code."""
    identity = re.search(r"(\w+) \[kernel", run("perf", "buildid-list").stdout)[1]
    Path("kernel.s").write_text(".text\n_text: nop\n.type all, @function\nall: .skip 0x4000000\n"
                                ".size all, . - all\n")
    for name, build_as in (("right", identity), ("wrong", "00" * 19 + "01")):
        run("gcc", "-nostdlib", "-static", "kernel.s", f"-Wl,--build-id=0x{build_as},-e,0",
            "-o", name)
    assert rows_by_symbol("--vmlinux", "right")["all"].numbers[1] > 50
    done = plumb("report", "--vmlinux", "wrong")
    assert "another build" in done.stderr and kernel_recording[0] in done.stdout


@pytest.mark.parametrize("method", ["zlib", "zstd"])
@pytest.mark.threaded
def test_compressed_sections(method):
    program = build("shapes.c", "-fno-asynchronous-unwind-tables")
    run("objcopy", f"--compress-debug-sections={method}", program)
    assert re.search(r"\.debug_frame .* C ", run("readelf", "-SW", program).stdout)
    record(program, 0.2)
    assert_full_names()
