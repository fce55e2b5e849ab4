"""Go, with the toolchain on the PATH. `make test-peers` runs these with the newest too."""

import re

import pytest
from harness import (
    GO_STACKS, WORKLOADS, as_ordinary_user, assert_go_stacks, build_go, needs_bpf, needs_x86,
    plumb, run, stacks, whole_share,
)

pytestmark = needs_x86
STRIPPED = "-ldflags=-s -w"
TO_C = "c_work runtime.asmcgocall runtime.cgocall main._Cfunc_c_work main.inGo"
FROM_C = r"(\S+ )+?runtime.cgocallback crosscall2 calledBack"


@needs_bpf
@pytest.mark.parametrize("kind", GO_STACKS)
def test_stacks_cross_the_runtimes_switches(kind):
    plumb("record", "-g", build_go(STRIPPED), kind, 1500 if kind == "fault" else 300)
    assert_go_stacks(stacks(), *GO_STACKS[kind])


@needs_bpf
@pytest.mark.parametrize("kind, truth", [
    ("cgo", f"{TO_C} main.cgo main.outer main.main runtime.main runtime.goexit"),
    ("callbacks", f"({TO_C} {FROM_C} ){{2}}{TO_C} main.callbacks main.outer .* runtime.goexit"),
    ("foreign", f"{TO_C} {FROM_C} c_work c_thread start_thread .*clone3?"),
])
def test_stacks_go_through_c_both_ways(kind, truth):
    plumb("record", "-g", build_go(sources=["calls_c.go"]), kind, 400)
    assert_go_stacks(stacks("--no-inline"), "c_spin", truth)


@pytest.mark.parametrize("flags", [[], [STRIPPED], [STRIPPED, "-buildmode=pie"],
                                   ["-buildmode=pie", "-ldflags=-s -linkmode=external"]])
def test_names_lines_and_inlined_functions(flags):
    plumb("record", "-g", build_go(*flags), "plain", 200)
    assert_go_stacks(stacks(), "main.mix", "main.plain main.outer main.main .* runtime.goexit")
    source = (WORKLOADS / "goroutines.go").read_text().splitlines()
    hot = next(number for number, line in enumerate(source, 1) if "the hot line" in line)
    lines = plumb("report", "--sort", "srcline", "--no-children", "-g", "none").stdout
    assert int(re.search(r"%\s+goroutines.go:(\d+)", lines)[1]) in (hot - 1, hot)
    assert "-missing" not in plumb("doctor", "-i", "perf.data").stdout.replace("kernel-", "")


@needs_bpf
def test_the_scheduler_is_a_root_and_has_no_goroutines_frames():
    plumb("record", "-g", build_go(STRIPPED), "yield", 300)
    assert_go_stacks(stacks(), "runtime.schedule",
                     r"(runtime\.\S+ )*runtime.m(call|orestack|start)")


def test_an_ordinary_user_gets_no_invented_frame():
    run(*as_ordinary_user(), "record", "-g", "-F", 999, build_go(STRIPPED), "callers", 300)
    assert_go_stacks(stacks(), *GO_STACKS["callers"], least=0)


@needs_bpf
def test_the_toolchains_own_formatter():
    root = run("go", "env", "GOROOT").stdout.strip()
    plumb("record", "-g", f"{root}/bin/gofmt", "-l", f"{root}/src/net/", f"{root}/src/crypto/")
    found = stacks()
    assert whole_share(found) > 0.98
    assert sum("main.processFile" in stack for stack in found) > len(found) / 4
