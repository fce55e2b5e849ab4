"""Stacks that are large, or lie in several places, and what taking them does to the shares."""

import re
from collections import Counter

import pytest
from harness import (
    AWKWARD, assert_mostly_true, build, is_cut, needs_bpf, needs_x86, plumb, rows_by_symbol, run,
    sample_count, stacks, whole_share,
)

pytestmark = needs_bpf


def folded_counts(*names):
    lines = [line.rsplit(" ", 1) for line in plumb("export").stdout.splitlines()]
    return [sum(int(count) for stack, count in lines if name in stack) for name in names]


@pytest.mark.parametrize("kind", [
    pytest.param(kind, marks=[needs_x86] if "switch_by" in truth else [])
    for kind, truth in AWKWARD.items()])
def test_an_awkward_stack_is_whole_and_has_its_true_share(kind):
    plumb("record", "-g", build("awkward.c"), kind, 50)
    assert_mostly_true(stacks("--no-inline"), AWKWARD[kind])
    rows = rows_by_symbol("-g", "none", "--no-inline")
    for first, second in [[rows[f"{half}_half"].numbers[0] for half in ("first", "second")],
                          folded_counts("first_half", "second_half")]:
        assert 0.46 <= second / (first + second) <= 0.54


def test_skipped_ticks_are_told_and_perf_sees_the_same_share():
    said = plumb("record", "-g", build("awkward.c"), "deep", 50).stderr
    assert "Costly stacks were sampled less often" in said
    assert "samples-thinned" in plumb("doctor", "-i", "perf.data").stdout
    lines = run("perf", "script", "-G", "-F", "period,ip,sym").stdout.splitlines()
    weights = Counter()
    for period, _, name in (line.split()[:3] for line in lines):
        weights[name] += int(period)
    assert 0.85 < weights["second_half"] / weights["first_half"] < 1.18


def test_a_period_that_was_asked_for_is_kept():
    said = plumb("record", "-g", "-e", "cpu-clock", "-c", 1000000, build("awkward.c"), "deep", 20)
    assert "less often" not in said.stderr
    assert set(plumb("script", "-G", "-F", "period").stdout.split()) == {"1000000"}


def test_cut_stacks_count_by_their_periods():
    said = plumb("record", "-g", "--max-stack", 3000, build("awkward.c"), "deep", 50).stderr
    assert whole_share(stacks("--no-inline")) > 0.6
    assert 42 < float(re.search(r"([\d.]+)% of stacks are whole", said)[1]) < 58
    found = plumb("doctor", "-i", "perf.data").stdout
    assert 42 < float(re.search(r"cut-depth-limit: .* \(([\d.]+)%\)", found)[1]) < 58


def lost_share(said):
    """The kernel itself drops a tick now and then."""
    return sum(map(int, re.findall(r"Lost (\d+) samples", said))) / sample_count()


def test_thousands_of_runnable_threads_lose_no_samples():
    said = plumb("record", "-g", build("crowd.c")).stderr
    assert lost_share(said) < 0.005 and sample_count() > 2000
    assert whole_share(stacks("--no-inline")) > 0.995


def test_ticks_that_the_kernel_drops_for_other_bpf_work_are_told():
    said = plumb("record", "-g", build("reads_map.c")).stderr
    assert int(re.search(r"Lost (\d+) samples", said)[1]) > 200
    assert "samples-lost" in plumb("doctor", "-i", "perf.data").stdout


def test_ticks_that_a_late_timer_has_passed_are_told_and_are_no_loss():
    said = plumb("record", "-g", "-e", "cpu-clock", "-F", 9999, build("holds_interrupts.c")).stderr
    assert float(re.search(r"([\d.]+)% of the time has no samples", said)[1]) > 5
    assert lost_share(said) < 0.005
    assert "timer-late" in plumb("doctor", "-i", "perf.data").stdout


def switches(kind):
    plumb("record", "-g", "-F", 9999, build("switches.cpp", "-lboost_context", cc="g++"), kind)
    return [[name.removesuffix(".cold") for name in stack] for stack in stacks("--no-inline")]


def test_a_throw_has_the_throwers_stack_or_is_cut():
    callers = Counter()
    for stack in switches("throw"):
        for entry in {"_Unwind_Resume", "_Unwind_RaiseException"}.intersection(stack):
            outer = stack[stack.index(entry) + 1:]
            callers[" ".join(outer if is_cut(outer) else outer[:outer.index("main")])] += 1
    assert callers["__cxa_throw thrower middle catcher"] > 100 and callers["middle catcher"] > 100
    assert callers.pop("[cut: switching stacks]") < callers.total() / 5
    # The last instruction is already the handler's.
    assert set(callers) <= {"__cxa_throw thrower middle catcher", "middle catcher", "catcher"}


def test_a_boost_fiber_is_whole():
    found = [stack for stack in switches("fiber") if stack[:2] == ["spin", "in_fiber"]]
    assert len(found) > 100 and all("fiber_entry" in stack[-1] for stack in found)


def test_the_middle_of_a_switch_is_no_root():
    found = [stack[1:] for stack in switches("swap") if stack and stack[0].endswith("swapcontext")]
    ends = Counter(" ".join(callers[:2]) for callers in found)
    assert ends["go_away main"] > 3 and ends["go_home stay_away"] > 3
    assert {end for end in ends if "[cut" not in end[:4]} == {"go_away main", "go_home stay_away"}
