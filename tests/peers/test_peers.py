"""Other people's tools read what plumb writes. tests/peers/install gets them."""

import glob
import gzip
import json
import re
import time
from pathlib import Path

import pytest
from browsers import chromium
from harness import PLUMB, build, build_id, plumb, record, run, sample_count

TOOLS = Path(PLUMB).parent / "peers"


def tool(pattern):
    found = glob.glob(str(TOOLS / pattern))
    if not found:
        pytest.skip(f"{pattern} is not installed")
    return found[0]


def test_pprof():
    program = build("shapes.c")
    plumb("record", "-g", "-e", "cpu-clock", "-c", 500000, program, 0.1)  # skips no tick
    plumb("export", "--format", "pprof", "-o", "profile")
    built = build_id(program)
    Path(program).unlink()  # so that all names come from the file

    def pprof(*flags):
        return run(tool("pprof"), *flags, "profile").stdout

    top = pprof("-top", "-sample_index=samples", "-nodefraction=0")
    assert f"File: shapes\nBuild ID: {built}\n" in top and f"of {sample_count()} total" in top
    assert re.search(r"inner_a \(inline\)\n +outer \(inline\)\n +inliner\n +main\n",
                     pprof("-traces"))
    assert re.search(r"in_alloca \S+/shapes\.c:\d+", pprof("-top", "-lines"))
    assert "Type: cpu-clock" in pprof("-top")
    assert all(f"{label}: Total" in pprof("-tags") for label in ("thread", "tid", "pid"))


@pytest.mark.parametrize("command", ["script", "export"])
def test_speedscope(command):
    record(build("deep.c"), 2, 0.1)
    Path("stacks.txt").write_text(plumb(command).stdout)
    with chromium() as driver:
        driver.get(f"file://{tool('node_modules/speedscope/dist/release/index.html')}")
        chooser = driver.find_element("css selector", "input[type=file]")
        chooser.send_keys(str(Path("stacks.txt").resolve()))
        deadline = time.monotonic() + 60
        while "burn_left" not in (text := driver.find_element("tag name", "body").text):
            assert time.monotonic() < deadline, text
            for tab in driver.find_elements("xpath", "//*[text()='Sandwich']"):
                tab.click()
        assert "descend" in text and "main" in text


@pytest.mark.parametrize("flags", ["-g", "-g --no-unwind"])
def test_hotspot(flags):
    record(build("deep.c"), 2, 0.1, flags=flags.split())
    parser = tool("/usr/lib/*/libexec/hotspot-perfparser")
    statistics = run(parser, "--input", "perf.data", "--print-stats").stdout
    assert f"samples: {sample_count()}\n" in statistics
    run(parser, "--input", "perf.data", "--output", "parsed")
    assert all(name in Path("parsed").read_bytes() for name in (b"burn_left", b"descend", b"main"))


@pytest.mark.parametrize("flags", ["-g", "-g --no-unwind"])
def test_samply(flags):
    record(build("deep.c"), 2, 0.1, flags=flags.split())
    run(tool("conda/bin/samply"), "import", "perf.data", "--save-only", "-o", "out.json.gz")
    profile = json.loads(gzip.decompress(Path("out.json.gz").read_bytes()))
    assert sum(thread["samples"]["length"] for thread in profile["threads"]) == sample_count()
    assert "deep" in [library["name"] for library in profile["libs"]]
    assert max(thread["stackTable"]["length"] for thread in profile["threads"]) > 8
