"""Runs plumb and perf, builds workloads, and holds stacks against the truth."""

import os
import platform
import re
import shutil
import subprocess
from collections import Counter, namedtuple
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent.parent
WORKLOADS = TESTS / "workloads"
PLUMB = os.path.abspath(os.getenv("PLUMB", TESTS.parent / "build/plumb"))
RECORDINGS = Path(os.getenv("PLUMB_SHARED", TESTS.parent.parent / "shared")) / "recordings"
IS_ROOT = os.geteuid() == 0
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())

needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs root")
needs_bpf = pytest.mark.skipif(
    not IS_ROOT or not Path("/sys/kernel/btf/vmlinux").exists(), reason="BPF needs root and BTF"
)
needs_tracing = pytest.mark.skipif(
    not IS_ROOT or "tracefs" not in Path("/proc/filesystems").read_text(),
    reason="needs root and tracefs")
needs_shared = pytest.mark.skipif(not RECORDINGS.is_dir(), reason=f"{RECORDINGS} is absent")
needs_perf_6_1 = pytest.mark.skipif(
    not subprocess.getoutput("perf version").startswith("perf version 6.1."),
    reason="compares with the text of perf 6.1")
needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="has x86-64 code")

# In a true stack: one or more frames that are not the workload's.
OTHERS = "..."

SHAPES = [
    "in_alloca with_alloca main",
    "in_compare compare ... sorter main",
    "in_handler handler ... signaller main",
    "in_thread thread_main",
    "inner_a outer inliner main",
    "inner_b outer inliner main",
    "in_noreturn finish ends_in_call main",
]
SHAPES_WITHOUT_INLINES = [truth for truth in SHAPES if "outer" not in truth] + ["inliner main"]

Row = namedtuple("Row", "numbers cells tree")

_plain_builds = {}


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")


def need_events():
    if PARANOID > 2 and not IS_ROOT:
        pytest.skip(f"kernel.perf_event_paranoid is {PARANOID}, so only root can record")


def run(*command, status=0, **options):
    if command[0] != PLUMB and "/" not in str(command[0]):
        need(command[0])
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run(
        [str(word) for word in command],
        stderr=subprocess.PIPE, text=True, errors="replace", timeout=120, **options,
    )
    assert done.returncode == status or (status is None and done.returncode >= 0), done.stderr
    return done


@contextmanager
def running(*words, **options):
    process = subprocess.Popen([str(word) for word in words], stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE, text=True, bufsize=1, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()
        process.stdin.close()
        process.stdout.close()


def plumb(*arguments, **options):
    return run(PLUMB, *arguments, **options)


def as_nobody():
    return ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def as_ordinary_user():
    """The words that run plumb without privileges."""
    if not IS_ROOT:
        return [PLUMB]
    if PARANOID > 2:
        pytest.skip(f"kernel.perf_event_paranoid is {PARANOID}, so only root can record")
    return [*as_nobody(), shutil.copy(PLUMB, "./plumb")]


def build(source, *flags, cc="gcc", name=None):
    """Optimised, and without frame pointers, unless the flags say otherwise."""
    program = os.path.abspath(name or Path(source).stem)
    if not flags and (cc, source) in _plain_builds:
        Path(program).unlink(missing_ok=True)
        Path(program).write_bytes(_plain_builds[cc, source])
        os.chmod(program, 0o755)
        return program
    run(cc, "-O2", "-g", "-pthread", "-fomit-frame-pointer", WORKLOADS / source, *flags,
        "-o", program)
    if not flags and (WORKLOADS / source).parent == WORKLOADS:
        _plain_builds[cc, source] = Path(program).read_bytes()
    return program


def record(*command, flags=("-g",), **options):
    return plumb("record", "-e", "cpu-clock", "-F", 1999, *flags, "--", *command, **options)


def perf_record(*arguments, **options):
    return run("perf", "record", "-q", "--no-bpf-event", "-F", 1999, "-o", "perf.data",
               *arguments, **options)


def parse_stacks(text):
    """Names, leaf first, from `script -F ip,sym`, without the marks of inlining and cloning."""
    def name(line):
        return re.sub(r" \(inlined\)$|(\.[a-z]+\.\d+)+$", "", line.split(None, 1)[1])

    blocks = (block.split("\n") for block in text.split("\n\n") if block.strip())
    return [[name(line) for line in block if line.startswith("\t")] for block in blocks]


def words_of(text):
    """perf 6.1 has other widths than 7.3, and offsets where that has the addresses of frames."""
    return [line.split()[line.startswith("\t"):] for line in text.splitlines()]


def stacks(*flags):
    return parse_stacks(plumb("script", "-f", "-F", "ip,sym", *flags).stdout)


def folded(*flags):
    """The count of each stack, which starts with its command."""
    lines = (line.rsplit(" ", 1) for line in plumb("export", *flags).stdout.splitlines())
    return {tuple(stack.split(";")): int(count) for stack, count in lines}


def is_cut(stack):
    return bool(stack) and stack[-1].startswith("[cut: ")


def with_leaf(found, leaf, least=10):
    chosen = [stack for stack in found if stack[:1] == [leaf]]
    assert len(chosen) >= least, Counter(stack[0] for stack in found if stack).most_common(5)
    return chosen


def judge(found, truths):
    """Counts the stacks under each true leaf as whole, cut (true so far, and marked) or wrong."""
    truths = [truth.split() for truth in truths]
    by_leaf = {truth[0]: truth + [OTHERS] for truth in truths}
    own = {name for truth in truths for name in truth}
    verdicts = {leaf: Counter() for leaf in by_leaf}
    for stack in found:
        frames = stack[:-1] if is_cut(stack) else stack
        if not frames or frames[0] not in by_leaf:
            continue
        runs = groupby(frames, key=own.__contains__)
        seen = [name for is_own, names in runs for name in (names if is_own else [OTHERS])]
        truth = by_leaf[frames[0]]
        if is_cut(stack):
            verdicts[frames[0]]["cut" if seen == truth[: len(seen)] else "wrong"] += 1
        else:
            verdicts[frames[0]]["whole" if seen == truth else "wrong"] += 1
    return verdicts


def assert_true(found, truths, may_be_cut=False):
    for leaf, verdict in judge(found, truths).items():
        assert verdict.total() >= 3, f"too few samples in {leaf}"
        assert not verdict["wrong"], (leaf, verdict, {tuple(s) for s in found if s[:1] == [leaf]})
        assert may_be_cut or not verdict["cut"], (leaf, verdict, with_leaf(found, leaf, 1)[0])


def whole_share(found):
    return sum(not is_cut(stack) for stack in found) / len(found)


def descent(depth):
    return [f"burn_{side} {'descend ' * depth}{side} main" for side in ("left", "right")]


def parse_rows(text):
    rows = []
    for line in text.splitlines():
        if match := re.match(r" {1,6}((?:[\d.]+%  +)+)(\S.*)", line):
            numbers = [float(number) for number in re.findall(r"[\d.]+", match[1])]
            rows.append(Row(numbers, re.split(r"  +", match[2].strip()), []))
        elif rows and line.strip() and not line.startswith("#"):
            rows[-1].tree.append(line.rstrip())
    return rows


def rows_by_symbol(*flags):
    rows = parse_rows(plumb("report", "--stdio", *flags).stdout)
    return {row.cells[-1][len("[.] "):]: row for row in reversed(rows)}


def sample_count(tool=PLUMB, data="perf.data"):
    stats = run(tool, "report", "-f", "--stats", "-i", data).stdout
    match = re.search(r"SAMPLE events: +(\d+)", stats)
    return int(match[1]) if match else 0


def build_id(program):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]


# The true stacks of awkward.c, by its kinds.
AWKWARD = {kind: f"second_half {truth}".strip() for kind, truth in {
    "buffer": "buffer main",
    "huge": "buffer third huge main",
    "deep": f"{'descend ' * 4000}deep main",
    "middling": f"{'descend ' * 1000}middling main",
    "wide": f"{'descend_widely ' * 4000}wide main",
    "coroutine": "",
    "deep_coroutine": f"{'descend ' * 4000}deep",
    "signal_stack": "handler ... interrupted signal_stack main",
    "inner_signal_stack": "handler ... interrupted inner_signal_stack main",
    "signal_in_coroutine": "handler ... interrupted",
    "by_fp": "switch_by_fp by_fp main",
    "by_rbx": "switch_by_rbx by_rbx main",
    "by_link": "switch_by_link by_link main",
    "nested": "switch_by_fp lower_fiber switch_by_link nested main",
}.items()}


def assert_mostly_true(found, truth, most_cut=0.03):
    """The first few of such stacks are cut, until BPF has its hints."""
    if not truth.endswith("main"):  # a fiber has nothing beyond its first function
        found = [stack if is_cut(stack) else [*stack, "END", OTHERS] for stack in found]
        truth += " END"
    verdict = judge(found, [truth])[truth.split()[0]]
    assert verdict["whole"] >= 10 and not verdict["wrong"], verdict
    assert verdict["cut"] <= 3 + most_cut * verdict.total(), verdict


# For kinds of goroutines.go: a function, and what is beyond it in any stack that has it.
_GO_MAIN = "main.outer main.main runtime.main runtime.goexit"
GO_STACKS = {
    "plain": ("main.plain", _GO_MAIN),
    "callers": ("runtime.callers.func1",
                f"runtime.systemstack runtime.callers runtime.Callers main.callers {_GO_MAIN}"
                "|runtime.systemstack runtime.callers runtime.mProf_Malloc .*"),
    "clock": ("time.Now", f"main.clock {_GO_MAIN}"),
    "grow": ("runtime.copystack",
             r"runtime.newstack runtime.morestack (main.descend )+main.newcomer \S+ runtime.goexit"
             r"|(runtime\.\S+ )+main.main .*|(runtime\.\S+ ?)+"),
    "fault": ("runtime.sighandler",
              rf"runtime.sigtrampgo runtime.sigtramp (\S+ )*?(main.fault {_GO_MAIN}|runtime\.\S+)"),
}


def build_go(*flags, sources=(), name="goroutines", **environment):
    """Its cache outlasts the test, as filling one takes long."""
    cache = Path(PLUMB).parent / "go-cache" if IS_ROOT else Path("go-cache").absolute()
    files = [WORKLOADS / each for each in ["goroutines.go", *sources]]
    run("go", "build", "-o", name, *flags, *files,
        env={**os.environ, "GOCACHE": str(cache), "GOFLAGS": "-buildvcs=false", **environment})
    return os.path.abspath(name)


def assert_go_stacks(found, function, beyond, least=0.95):
    found = [[name.removesuffix(".abi0") for name in stack] for stack in found]
    chosen = [stack[stack.index(function) + 1:] for stack in found if function in stack]
    whole = [" ".join(callers) for callers in chosen if not is_cut(callers)]
    assert len(chosen) >= 10 and len(whole) >= least * len(chosen) - 3, (len(whole), len(chosen))
    assert {callers for callers in whole if not re.fullmatch(beyond, callers)} == set()
    assert all("runtime.newproc.func1" in callers for callers in chosen
               if "runtime.newproc" in callers)
