"""Tools that run perf themselves, with plumb under that name."""

import os
from pathlib import Path

import pytest
from harness import PLUMB, RECORDINGS, WORKLOADS, build, need, needs_bpf, plumb, record, run
from test_peers import tool

LBR = ["branch-4.14", "branch_stack_hw_index"]


def with_perf(program, folder):
    """The environment in which `perf` is that program."""
    os.mkdir(folder)
    os.symlink(program, f"{folder}/perf")
    return os.environ | {"PATH": f"{os.path.abspath(folder)}:{os.environ['PATH']}"}


@pytest.mark.parametrize("name", LBR)
@pytest.mark.parametrize("line", ["--show-mmap-events -F comm,pid",
                                  "--show-mmap-events -F ip,brstack", "-F pid,ip,brstack,dso"])
def test_the_lines_of_llvm_profgen(perf, name, line):
    words = ["script", *line.split(), "-f", "-i",
             RECORDINGS / f"public/quipper/perf.data.{name}"]
    assert "" != plumb(*words).stdout == run(perf, *words).stdout


def test_perf2bolt_makes_the_same_profile(perf):
    program = build("shapes.c", "-Wl,--emit-relocs")
    record(program, 0.2, flags=["--all-user"])
    for name, reader in (("ours", PLUMB), ("perfs", perf)):
        run(tool("/usr/lib/llvm-22/bin/perf2bolt"), "-ba", "-p", "perf.data", "-o", f"{name}.fdata",
            program, env=with_perf(reader, name))
    ours, perfs = (sorted(Path(f"{name}.fdata").read_text().splitlines())
                   for name in ("ours", "perfs"))
    assert ours == perfs and any("in_alloca" in line for line in ours)


def test_0x():
    need("node")
    environment = with_perf(PLUMB, "bin")
    Path("bin/sudo").write_text('#!/bin/sh\n[ "$1" != -E ] || shift\nexec "$@"\n')
    os.chmod("bin/sudo", 0o755)
    run(tool("node_modules/.bin/0x"), "--kernel-tracing", "-D", "out", "--", "node",
        WORKLOADS / "generated.js", 0, env=environment)
    assert "innerSpin" in Path("out/flamegraph.html").read_text()


@needs_bpf
def test_the_firefox_profiler_has_the_waits():
    plumb("record", "--wakers", build("contended.c"), 3)
    plumb("export", "--wall", "--format", "firefox", "-o", "profile.json")
    cli = tool("node_modules/.bin/profiler-cli")
    run(cli, "load", "profile.json", "--symbol-server", "http://127.0.0.1:9")
    try:
        threads = [run(cli, "thread", *view.split(), "--thread", f"t-{index}").stdout
                   for index in range(3) for view in ("markers --list", "samples")]
        assert any("lock in lookup" in text for text in threads[::2]), threads
        assert any("[wait: lock]" in text for text in threads[1::2]), threads
    finally:
        run(cli, "stop")


def test_the_firefox_profilers_own_code_loads_the_export():
    record(build("deep.c"), 2, 0.2)
    plumb("export", "--format", "firefox", "-o", "profile.json")
    cli = tool("node_modules/.bin/profiler-cli")
    run(cli, "load", "profile.json", "--symbol-server", "http://127.0.0.1:9")
    try:
        assert "burn_left" in run(cli, "thread", "samples").stdout
    finally:
        run(cli, "stop")
