"""The same true stacks from every compiler, optimisation level, linker and ELF layout."""

import pytest
from harness import (
    SHAPES, SHAPES_WITHOUT_INLINES, WORKLOADS, assert_true, build, need, record, run, stacks,
)


def check(*flags, cc="gcc", truths=SHAPES):
    record(build("shapes.c", *flags, cc=cc), 0.1)
    assert_true(stacks(), truths)


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-O3"])
@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_matrix(cc, level, linker):
    need(f"ld.{linker}")
    check(level, f"-fuse-ld={linker}", cc=cc)


@pytest.mark.parametrize("flags", [
    "-no-pie", "-static", "-static-pie", "-no-pie -fuse-ld=lld", "-no-pie -fuse-ld=mold",
    "-static -fuse-ld=lld", "-Wl,--no-eh-frame-hdr", "-Wl,--build-id=none",
    "-fno-asynchronous-unwind-tables", "-fno-asynchronous-unwind-tables -gz",
    "-fno-asynchronous-unwind-tables -gz=zlib-gnu", "-gdwarf-4", "-flto",
    "-Wl,-z,noseparate-code", "-Wl,-z,max-page-size=0x200000", "-Wl,-Ttext-segment=0x7000000",
    "-fuse-ld=lld -Wl,--no-rosegment", "-fuse-ld=lld -Wl,--image-base=0x340000",
    "-mstackrealign -mincoming-stack-boundary=3",
])
def test_layouts(flags):
    check(*flags.split())


def test_code_in_two_segments():
    run("gcc", "-O2", "-g", "-ffunction-sections", "-c", "-o", "shapes.o",
        WORKLOADS / "shapes.c")
    run("objcopy", "--rename-section", ".text.in_alloca=.far", "--rename-section",
        ".text.sorter=.far", "shapes.o")
    run("gcc", "shapes.o", "-pthread", "-no-pie", "-Wl,--section-start=.far=0x9000000",
        "-o", "shapes")
    assert run("readelf", "-lW", "shapes").stdout.count(" R E ") == 2
    record("./shapes", 0.1)
    assert_true(stacks(), SHAPES)


def test_frame_pointers_and_no_tables():
    check("-g0", "-O0", "-fno-asynchronous-unwind-tables", "-fno-omit-frame-pointer",
          truths=SHAPES_WITHOUT_INLINES)


def test_neither_frame_pointers_nor_tables():
    record(build("shapes.c", "-g0", "-fno-asynchronous-unwind-tables"), 0.2)
    assert_true(stacks(), SHAPES_WITHOUT_INLINES, may_be_cut=True)
