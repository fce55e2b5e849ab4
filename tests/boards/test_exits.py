"""Older kernels go on sampling a process, with its registers, while they free its memory."""

import guest
import pytest
from harness import parse_stacks, plumb


@pytest.mark.parametrize("flags", ["-g", "--call-graph dwarf,8192"])
def test_a_process_that_has_given_up_its_memory_has_no_cut_stack(tmp_path, flags):
    machine = guest.pc("bookworm")
    guest.make_root(tmp_path / "root", machine, guest.HOST)
    guest.boot(tmp_path, machine, f"""
echo never >/sys/kernel/mm/transparent_hugepage/enabled
plumb record -N -a {flags} -F 999 dd if=/dev/zero of=/dev/null bs=400M count=1""")
    said = plumb("script", "-f", "-i", tmp_path / "out/perf.data", "--symfs", tmp_path / "root",
                 "--kallsyms", tmp_path / "out/kallsyms", "-F", "ip,sym").stdout
    freeing = [stack for stack in parse_stacks(said)
               if {"exit_mmap", "do_exit"} <= set(stack)]
    assert len(freeing) > 5
    assert {stack[-1] for stack in freeing} == {"entry_SYSCALL_64_after_hwframe"}
