"""Hardware traces and memory samples, against the newest perf's text and attributes."""

import re
from pathlib import Path

import pytest
from accesses import write_false_sharing
from harness import PLUMB, build, run
from test_itrace import intel, stepped, write  # noqa: F401
from traces import Trace, read_path


def lines(tool, *flags):
    """Without the times, which each decoder estimates in its own way."""
    own = ["--no-inline"] * (tool == PLUMB)
    return re.sub(r" 1\.0000\d+", "", run(tool, "script", *own, *flags).stdout).splitlines()


@pytest.mark.parametrize("flags", [
    "", "--insn-trace", "--itrace=i1000il3 -F +brstack", "--call-trace --graph-function sort",
    "--itrace=bep -F pid,tid,time,flags,ip,addr,sym,symoff,synth,dso,event,period --ns"])
def test_script(perf, stepped, flags):  # noqa: F811
    write(stepped())
    theirs = lines(perf, *flags.split())
    assert lines(PLUMB, *flags.split()) == theirs and len(theirs) > 10


def test_a_dynamic_program_s_whole_path(perf):
    run(build("trace_writer.c", "-Wl,--no-as-needed", "-lipt"), "-i", 7001, "ls", "/")
    Trace().process(".").buffer(Path("pt").read_bytes()).finish()
    for tool in (PLUMB, perf):
        text = run(tool, "script", "--itrace=i1i", "-F", "ip").stdout
        assert [int(word, 16) for word in text.split()] == read_path(".")


@pytest.mark.parametrize("flags", [
    "-e intel_pt//", "-e intel_bts//u --per-thread", "-a -e intel_pt//k -m,1M",
    "-e intel_pt/cyc=1,cyc_thresh=1,mtc_period=0/u --per-thread --snapshot=e -m,256"])
def test_the_attributes(perf, intel, flags):  # noqa: F811
    # perf records a trace only on a CPU of Intel's, so a copy of it takes this one for that.
    vendor = re.search(rb"vendor_id\s*: (.*)", Path("/proc/cpuinfo").read_bytes())[1] + b","
    Path("perf").write_bytes(re.sub(rb"(?s)GenuineI(?!ntel)(.{1,64})neIntel,", lambda found: (
        vendor[:8] + found[1] + vendor[5:]), perf.read_bytes()))
    Path("perf").chmod(0o755)

    def attributes(tool):
        run(tool, "record", *flags.split(), "true")
        first = run(PLUMB, "evlist", "-v").stdout.splitlines()[0]
        info = run(perf, "report", "-D").stdout.split("AUXTRACE_INFO type")[1].split("\n\n")[0]
        fields = set(re.search(r"sample_type: (\S+),", first)[1].split("|"))
        compared = r"(?:config|sample_freq }|exclude_\w+|inherit|freq|aux_\w+|clockid): \w+"
        return (re.findall(compared, first), fields - {"TIME", "IDENTIFIER"},
                [line for line in info.splitlines() if "sched_switch" not in line])

    assert attributes(PLUMB) == attributes("./perf")


def test_mem_and_c2c(perf):
    write_false_sharing()
    for flags, pattern in (
            ("c2c report --stats", r"(?m)^  (\S.*?) +: +([\d.%]+)$"),
            ("mem report --stdio -g none -s mem,snoop,tlb,locked,blocked,local_weight,dso_daddr",
             r"(?m)^ +([\d.]+%) +(.*?) *$")):
        ours, theirs = (sorted(" ".join(" ".join(row).split()) for row in re.findall(
            pattern, run(tool, *flags.split()).stdout)) for tool in (PLUMB, perf))
        assert ours == theirs and len(ours) > 10
