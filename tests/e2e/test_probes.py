"""Probes with arguments, the command probe, and latency. tests/boards has the kernel's probes."""

import os
import re
from pathlib import Path

import pytest
from harness import (
    PLUMB, WORKLOADS, build, folded, needs_bpf, needs_tracing, needs_x86, plumb, run, running,
    sample_count, stacks,
)

LINE = next(number for number, line in enumerate((WORKLOADS / "requests.c").open(), 1)
            if "the line that tests probe" in line)


def fields():
    """Of each sample, without its address."""
    return [line.split(") ", 1)[1].strip()
            for line in plumb("script", "-G", "-F", "trace").stdout.splitlines()]


def own_definitions(program):
    return [line for line in Path("/sys/kernel/tracing/uprobe_events").open() if program in line]


@needs_tracing
def test_usdt_probes_are_found_in_the_command_with_their_arguments():
    program = build("requests.c")
    plumb("record", "-g", "-e", "sdt_shop:begin", "--args", "arg1 path=arg2:string arg3", program)
    assert fields() == [f'arg1={i} path="/page/{i}" arg3=-7' for i in range(5)]
    assert all(stack[:3] == ["serve", "round_of", "main"] and stack[-1] == "_start"
               for stack in stacks())
    assert "sdt_shop:begin" in run("perf", "script", "-i", "perf.data").stdout
    assert not own_definitions(program)


@needs_tracing
def test_a_semaphore_is_set_in_a_running_process():
    with running(build("requests.c"), 0) as server:
        assert server.stdout.readline() == "ready\n"
        ask = f"echo >/proc/{server.pid}/fd/0; sleep 0.2"
        plumb("record", "-e", "sdt_shop:c*", "-p", server.pid, "--", "sh", "-c", ask)
    assert fields() == [f"arg1={2 * i}" for i in range(5)]


@needs_tracing
def test_stat_counts_probes():
    said = plumb("stat", "-x,", "-e", "sdt_shop:*", build("requests.c"), 3).stderr
    assert re.findall(r"^3,,sdt_shop:(\w+)", said, re.M) == ["begin", "costly", "end"]


def test_list_has_the_probes_of_a_binary():
    text = plumb("list", "sdt", build("requests.c")).stdout
    assert re.findall(r"sdt_shop:(\w+)", text) == ["begin", "costly", "end"]


@needs_tracing
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_arguments_by_their_names(level):
    program = build("requests.c", level)
    plumb("record", "-e", f"uprobe:{program}:serve", "--args",
          "number method:string request->path:string request->body.size request->priority "
          "request->user:string third=request->parts[2] served",
          "-e", f"uretprobe:{program}:serve", "--args", "$retval", program, 3)
    assert fields()[4:] == ['number=2 method="GET" path="/page/2" size=1073741824 priority=5 '
                            'user="ann" third=3 served=102', "retval=-2"]


@needs_tracing
@needs_x86
def test_arguments_by_register_need_no_debug_info():
    program = build("requests.c", "-g0")
    plumb("record", "-e", f"uprobe:{program}:serve", "--args", "a=%si:s32 b=$arg3:string", program)
    assert fields()[1] == 'a=1 b="PUT"'
    said = plumb("record", "-e", f"uprobe:{program}:serve", "--args", "number", "true", status=255)
    assert "debug info" in said.stderr


@pytest.mark.parametrize("probe, cause", [
    ("serve nothing", "'nothing'"), ("serve request->nothing", "'nothing'"),
    ("serve number->id", "number"), ("serve $retval", "return"), ("absent", "'absent'"),
    ("serve:900", "900"), ("sdt_shop:absent", "sdt_shop:absent"), ("serve number:f99", "f99"),
])
def test_a_mistake_is_named(probe, cause):
    done = plumb("probe", "-x", build("requests.c"), "-D", probe, status=None)
    assert done.returncode and cause in done.stderr and not done.stdout


@needs_x86
@pytest.mark.parametrize("probe", [
    "serve number request->id request->path:string", f"requests.c:{LINE} doubled", "count step",
    "serve $params"])
def test_definitions_are_perfs(probe):
    program = build("requests.c")
    ours, perfs = (run(tool, "probe", "-x", program, "-D", probe).stdout.split()[1:]
                   for tool in (PLUMB, "perf"))
    assert ours == [word.replace("_string=", "=") for word in perfs]


def test_what_can_be_probed_is_listed():
    def probe(*flags):
        return plumb("probe", "-x", build("requests.c"), *flags).stdout

    assert {"serve", "main"} <= set(probe("-F").split()) and probe("-F", "se*") == "serve\n"
    assert re.findall(r"\t\t(.*)", probe("-V", "serve"))[:3] == [
        "struct request*\trequest", "int\tnumber", "char*\tmethod"]
    assert "\tserved\n" in probe("-V", "serve", "--externs")
    assert re.search(r"^ +\d+  \t\tusleep", probe("-L", "serve"), re.M)


@needs_bpf
def test_the_kernels_parameters_come_from_btf():
    assert "\tsize_t\tcount\n" in plumb("probe", "-V", "vfs_write").stdout
    text = plumb("probe", "-D", "vfs_write count file->f_flags").stdout
    assert re.fullmatch(r"p:probe/vfs_write \S+ count=\S+:u\d+ f_flags=\+\d+\(\S+\):u32\n", text)


@needs_tracing
def test_a_probe_lasts_until_it_is_deleted():
    program, group = build("requests.c"), f"test{os.getpid()}"
    plumb("probe", "-n", "-x", program, f"{group}:hit=serve number")
    assert not own_definitions(program)
    try:
        plumb("probe", "-x", program, f"{group}:hit=serve number")
        assert "-f" in plumb("probe", "-x", program, f"{group}:hit=serve", status=1).stderr
        assert re.search(rf"{group}:hit +\(on serve .* with number",
                         plumb("probe", "-l", f"{group}:*").stdout)
        plumb("record", "-g", "-e", f"{group}:hit", program, 2)
        assert fields() == ["number=0", "number=1"]
        assert all(stack[-1] == "_start" for stack in stacks())
    finally:
        plumb("probe", "-d", f"{group}:*")
    assert not own_definitions(program)


@needs_tracing
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_latency_has_the_slowest_call_with_its_arguments_and_stack(level):
    program = build("requests.c", level)
    plumb("record", "-g", "-e", f"uprobe:{program}:serve", "--args", "request->path:string",
          "-e", f"uretprobe:{program}:serve", "--args", "$retval", program, 20)
    text = plumb("latency", "-n", 1).stdout
    assert "# 20 calls" in text and sum(map(int, re.findall(r"\| +(\d+) \|", text))) == 20
    slowest = re.search(r'([\d.]+) ms .* path="/page/3" +-> retval=-3\n((?s:.*))', text)
    names = [line.split()[0] for line in slowest[2].splitlines()]
    assert float(slowest[1]) >= 30 and names[:3] + names[-1:] == [
        "serve", "round_of", "main", "_start"]
    assert re.search(r"100.00% .* 20 .* /page/\?\n",
                     plumb("latency", "--by", "path", "--mask-numbers").stdout)


@needs_tracing
def test_latency_of_any_pair():
    plumb("record", "-e", "sdt_shop:*", build("requests.c"))
    assert "--entry and --exit" in plumb("latency", status=1).stderr
    pair = ["--entry", "sdt_shop:begin", "--exit", "sdt_shop:end"]
    assert re.search(r"ms .* arg1=3 ", plumb("latency", *pair, "--key", "arg1", "-n", 1).stdout)
    assert "'arg2' is not a field of both" in plumb("latency", *pair, "--key", "arg2",
                                                    status=1).stderr


@needs_bpf
def test_a_flood_of_hits_is_counted_and_keeps_its_shares():
    hits, program = 40000, build("flood.c")
    said = plumb("record", "-g", "-e", "sdt_flood:hit", "taskset", "-c",
                 max(os.sched_getaffinity(0)), program, hits).stderr
    dropped = int(re.search(r"(\d+) no sample", said)[1])
    assert "Lost" not in said and dropped + sample_count() == 2 * hits
    assert {stack[-2]: count for stack, count in folded().items()} == pytest.approx(
        {"large": hits, "small": hits}, rel=0.15)


@needs_tracing
def test_a_child_keeps_its_probes_when_its_sibling_ends():
    command = ["taskset", "-c", max(os.sched_getaffinity(0)), build("requests.c"), 101, "fork"]
    for _ in range(3):
        plumb("record", "-e", "sdt_shop:end", *command)
        assert sample_count() == 1010
        assert plumb("stat", "-x,", "-e", "sdt_shop:end", *command).stderr.startswith("1010,")


@needs_tracing
def test_a_narrow_argument_keeps_its_sign():
    plumb("record", "-e", "sdt_shop:begin", "--args", "a=arg3:s16", build("requests.c"), 1)
    assert "a=-7" in plumb("script").stdout
