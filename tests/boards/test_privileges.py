"""What works under Debian's own kernel.perf_event_paranoid, which is 3."""

import re
import shutil

import guest
import pytest
from harness import TESTS, assert_true, descent, parse_stacks, plumb
from stores import pprof_samples

ORDINARY = """
mkdir /etc && echo 'user:x:1000:1000::/out:/bin/sh' >/etc/passwd && chmod 777 /out
su user -c 'plumb record -N -g /deep 300 2'
"""
UNIT = (TESTS.parent / "packaging/plumb-agent.service.in").read_text()
USUAL, FOR_DEBIAN = ([f"+{name.lower()}" for name in re.findall(r"CAP_(\w+)", line)]
                     for line in re.findall("AmbientCapabilities=.*", UNIT))
SERVICE = """
echo {paranoid} >/proc/sys/kernel/perf_event_paranoid
chmod 777 /out && chmod 700 /deep
mount -t cgroup2 none /sys/fs/cgroup && mkdir /sys/fs/cgroup/deep.service
sh -c 'echo $$ >/sys/fs/cgroup/deep.service/cgroup.procs; exec /deep 300 999' &
/setpriv --reuid=999 --regid=999 --clear-groups --inh-caps={capabilities} \
    --ambient-caps={capabilities} /bin/plumb agent -I 2s -o kept &
while kill -0 $! && ! ls kept/*.gz >/dev/null 2>&1; do sleep 1; done
killall plumb deep; wait
"""


def boot(folder, machine, script, programs=("deep",), arch=None):
    arch = arch or (guest.HOST if machine.uname == guest.HOST else machine.arch)
    guest.make_root(folder / "root", machine, arch)
    for name in programs:
        guest.add_program(folder / "root", name, f"{name}.c", arch, "")
    if arch == guest.HOST:
        guest.add_libraries_of(folder / "root",
                               shutil.copy(shutil.which("setpriv"), folder / "root"))
    guest.boot(folder, machine, f"({script}) 2>messages")
    return (folder / "out/messages").read_text()


@pytest.mark.parametrize("machine", [guest.pc("bookworm"), guest.CORTEX_A57, guest.CORTEX_A9],
                         ids=lambda machine: machine.arch)
def test_an_ordinary_user_gets_whole_stacks(tmp_path, machine):
    said = boot(tmp_path, machine, ORDINARY)
    assert "ptrace takes the samples" in said
    assert_true(parse_stacks(plumb("script", "-f", "-i", tmp_path / "out/perf.data", "--symfs",
                                   tmp_path / "root", "-F", "ip,sym").stdout), descent(300))


@pytest.mark.parametrize("machine, arch, commands", [
    (guest.CORTEX_A9, "armhf", ["event_loop 6", "touchy 6"]),
    (guest.CORTEX_A57, "armhf", ["event_loop 6"]),
    (guest.CORTEX_A57, "arm64", ["event_loop 8 plain"]),
    (guest.E500MC, "powerpc", ["event_loop 6", "touchy 6"]),
], ids=["armhf", "armhf-on-arm64", "arm64", "powerpc"])
def test_ptrace_interrupts_no_call(tmp_path, machine, arch, commands):
    script = "; ".join(f"plumb record -N --ptrace -F 2000 /{each} >&2" for each in commands)
    said = boot(tmp_path, machine, script, [each.split()[0] for each in commands], arch)
    assert said.count("fine\n") == len(commands), said
    assert all(int(count) > 100 for count in re.findall(r"(\d+) samples", said)), said


@pytest.mark.parametrize("suite, paranoid", [("bookworm", 2), ("trixie", 3)])
def test_the_agents_capabilities_are_enough(tmp_path, suite, paranoid):
    capabilities = ",".join(USUAL + FOR_DEBIAN * (paranoid > 2))
    said = boot(tmp_path, guest.pc(suite),
                SERVICE.format(paranoid=paranoid, capabilities=capabilities))
    samples = [each for path in (tmp_path / "out/kept").iterdir()
               for each in pprof_samples(path.read_bytes())]
    assert any(labels.get("unit") == "deep.service" and names.count("descend") == 300
               and names[-1] == "_start" for _, labels, names in samples), said
    assert any("do_syscall_64" in names for _, _, names in samples), said
