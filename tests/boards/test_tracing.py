"""trace and record --off-cpu on ARM kernels. The PowerPC guest's kernel has no tracepoints."""

import re

import guest
import pytest
from harness import build, parse_stacks, plumb

JOB = """
plumb trace -o calls -e openat --max-stack 8 /waits
plumb record -N --off-cpu -o waits.data /waits
"""


@pytest.fixture(scope="module", params=[guest.CORTEX_A57, guest.CORTEX_A9],
                ids=lambda machine: machine.arch)
def folder(tmp_path_factory, request):
    machine, folder = request.param, tmp_path_factory.mktemp(request.param.arch)
    guest.make_root(folder / "root", machine, machine.arch)
    build("waits.c", "-static", cc=f"{guest.TRIPLETS[machine.arch]}-gcc",
          name=folder / "root" / "waits")
    guest.boot(folder, machine, f"({JOB}) 2>messages")
    return folder


def test_calls_have_their_results_and_callers(folder):
    calls = re.findall(r"filename: (\S+),.* = -1 ENOENT.*\n((?: {39}.*\n)+)",
                       (folder / "out/calls").read_text())
    assert len(calls) == 50, (folder / "out/messages").read_text()
    for path, stack in calls:
        assert path == '"/no/such/file"' if "arm64" in folder.name else path.startswith("0x")
        assert re.search(r"openat\w*\b.*\n +probe\b.*\n +main\b", stack)


def test_sleeps_are_charged_to_their_stacks(folder):
    text = plumb("script", "-f", "-i", folder / "out/waits.data", "--symfs", folder / "root",
                 "-F", "period,event,ip,sym").stdout
    naps = [int(block.split()[0]) / 1e6 for block in text.split("\n\n")
            if "offcpu-time" in block and "long_naps" in parse_stacks(block)[0]]
    assert len(naps) == 3 and min(naps) > 150
