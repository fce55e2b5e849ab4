"""The kernel's probes, which not every machine that runs the tests has."""

import re

import guest
import pytest
from harness import build, parse_stacks, plumb

JOB = """
plumb record -N -g -o named.data -e kprobe:do_sys_openat2 --args 'dfd filename:ustring how->flags' \
    -e kretprobe:do_sys_openat2 /waits
plumb probe 'opened=do_sys_openat2 path=$arg2:ustring'
plumb probe -l >listed
plumb record -N -g -o lasting.data -e probe:opened /waits
plumb probe -d opened
cat /sys/kernel/tracing/kprobe_events >left
"""


@pytest.fixture(scope="module", params=[guest.pc("bookworm"), guest.CORTEX_A57],
                ids=lambda machine: machine.arch)
def folder(tmp_path_factory, request):
    machine, folder = request.param, tmp_path_factory.mktemp(request.param.arch)
    arch = guest.HOST if machine.uname == guest.HOST else machine.arch
    guest.make_root(folder / "root", machine, arch)
    build("waits.c", "-static", name=folder / "root" / "waits",
          cc="gcc" if arch == guest.HOST else f"{guest.TRIPLETS[arch]}-gcc")
    guest.boot(folder, machine, f"({JOB}) 2>messages")
    return folder


def read(folder, command, name, *flags):
    assert (folder / "out" / name).exists(), (folder / "out/messages").read_text()
    return plumb(command, "-f", "-i", folder / "out" / name, "--symfs", folder / "root",
                 "--kallsyms", folder / "out/kallsyms", *flags).stdout


@pytest.mark.parametrize("name, fields", [
    ("named.data", 'dfd=-100 filename="/no/such/file" flags='),
    ("lasting.data", 'path="/no/such/file"'),
])
def test_each_hit_has_its_arguments_and_a_whole_stack(folder, name, fields):
    blocks = read(folder, "script", name, "-F", "trace,ip,sym").split("\n\n")
    found = [" ".join(parse_stacks(block)[0]) for block in blocks if fields in block]
    assert len(found) == 50, blocks[:3]
    assert all(re.fullmatch(r"do_sys_openat2 .* probe main .* _start", stack) for stack in found)


def test_calls_are_paired_with_their_returns(folder):
    text = read(folder, "latency", "named.data", "--by", "filename")
    assert re.search(r" 50 .* /no/such/file\n", text), text


def test_probes_are_listed_and_removed(folder):
    assert "probe:opened" in (folder / "out/listed").read_text()
    assert (folder / "out/left").read_text() == ""
