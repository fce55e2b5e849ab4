"""Scripts that were written for `perf script -s`."""

import json
from pathlib import Path

import pytest
from harness import build, needs_tracing, plumb, record, run, sample_count

START = """\
import os, sys
sys.path.append(os.environ['PERF_EXEC_PATH'] + '/scripts/python/Perf-Trace-Util/lib/Perf/Trace')
from perf_trace_context import *
from Core import *
from Util import *
"""


@pytest.fixture(autouse=True)
def python_keeps_its_memory(monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")


def test_samples_with_their_stacks():
    record(build("deep.c"), 1, 0.1)
    Path("count.py").write_text(START + """
stacks = autodict()
def process_event(event):
    names = tuple(node['sym']['name'] for node in event['callchain'][:4] if 'sym' in node)
    stacks[names] = stacks.get(names, 0) + 1
def trace_end():
    print(sys.argv[1], sum(stacks.values()), ('burn_left', 'descend', 'left', 'main') in stacks)
""")
    assert plumb("script", "-s", "count.py", "given").stdout == f"given {sample_count()} True\n"


@needs_tracing
def test_tracepoints_reach_their_handlers_as_in_perf():
    plumb("record", "-e", "sched:sched_process_exec,raw_syscalls:sys_enter", "/bin/true")
    Path("calls.py").write_text(START + """
def sched__sched_process_exec(name, context, cpu, secs, nsecs_, pid, comm, chain, filename, *rest):
    print(name, cpu, nsecs(secs, nsecs_), pid, comm, filename, common_pc(context))
def trace_unhandled(name, context, fields):
    print(name, fields['id'], fields['args'])
""")
    ours = plumb("script", "-s", "calls.py").stdout
    assert "/bin/true" in ours and run("perf", "script", "-s", "calls.py").stdout.endswith(ours)
    plumb("script", "-g", "python")
    assert "filename=/bin/true" in plumb("script", "-s", "perf-script.py").stdout


def test_a_failing_script_ends_the_command():
    record(build("deep.c"), 1, 0.05)
    Path("bad.py").write_text("def process_event(event):\n    print(1)\n    1 / 0\n")
    done = plumb("script", "-s", "bad.py", status=1)
    assert done.stdout == "1\n" and "ZeroDivisionError" in done.stderr
    Path("quits.py").write_text("import sys\ndef process_event(event):\n    sys.exit(3)\n")
    plumb("script", "-s", "quits.py", status=3)


def test_named_scripts_give_plumbs_own_views():
    record(build("deep.c"), 1, 0.05)
    plumb("script", "report", "flamegraph")
    assert "burn_left" in Path("flamegraph.html").read_text()
    plumb("script", "report", "gecko")
    assert json.loads(Path("gecko_profile.json").read_text())["threads"]


def test_the_counts_of_stat_record():
    plumb("stat", "record", "-I", 20, "-e", "faults:u", "sh", "-c", "sleep 0.03; sleep 0.03")
    Path("counts.py").write_text("def stat__faults_u(cpu, _, *rest):\n    print(cpu, rest)\n"
                                 "def stat__interval(time):\n    print(time)\n")
    ours = plumb("script", "-s", "counts.py").stdout
    assert ours.count("(") > 2 and ours == run("perf", "script", "-s", "counts.py").stdout
    assert "stat report" in plumb("script", status=1).stderr
