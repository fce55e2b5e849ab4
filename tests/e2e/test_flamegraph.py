"""flamegraph as a command, and its picture. test_page.py has the page."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import build, plumb, sample_count
from named_functions import SYMFS, NamedFunctions

MARKUP = "</script><img src=x onerror=alert(1)><!--&amp;"


@pytest.fixture
def functions():
    return (NamedFunctions(["cpu-clock", "page-faults"])
            .add(50, "parse", "parse", "load", "main").add(30, "parse", "verify", "main")
            .add(20, MARKUP, "main").add(5, "touch", "main", event=1).save())


def page_data(path="flamegraph.html"):
    return json.loads(re.search('"application/json">(.*?)</script>', Path(path).read_text())[1])


def test_the_picture(functions):
    plumb("flamegraph", *SYMFS, "-o", "flame.SVG")
    boxes = {box[0].text: box[1].attrib
             for box in ElementTree.parse("flame.SVG").iterfind("{*}g")}
    assert len(boxes) == 7 and f"{MARKUP} (20.00%)" in boxes
    load, main = boxes["load (50.00%)"], boxes["main (100.00%)"]
    assert float(load["width"]) == pytest.approx(float(main["width"]) / 2, abs=1)
    assert float(load["y"]) < float(main["y"])
    assert "no samples that pass" in plumb("flamegraph", "--pid", 1, status=1).stderr


def test_a_picture_compares_no_two_events():
    functions = NamedFunctions(["cpu-clock", "page-faults"])
    functions = functions.add(5, "work", event=1).save("base.data")
    functions.add(5, "work").save()
    said = plumb("flamegraph", "--diff", "base.data", "-o", "a.svg", *SYMFS, status=1).stderr
    assert "no event in common" in said


def test_a_command_is_recorded_and_drawn(functions):
    own = Path("perf.data").read_bytes()
    plumb("flamegraph", "--", build("deep.c"), 3, 0.05)
    assert page_data()["title"].endswith("deep 3 0.05") and sample_count(data="flamegraph.data")
    assert ["burn_left", "deep", 0] in page_data()["functions"]
    plumb("flamegraph", "--diff", "flamegraph.data", "--", "sh", "-c", "./deep 3 0.05; exit 3",
          status=3)
    assert page_data()["base"] == "flamegraph.data.old"
    assert Path("perf.data").read_bytes() == own
    assert "nothing was recorded" in plumb("flamegraph", "--", "./absent", status=1).stderr
    assert "use -i" in plumb("flamegraph", "perf.data", status=129).stderr


def test_open(functions, monkeypatch):
    Path("viewer").write_text('#!/bin/sh\necho "$@" >opened\n')
    Path("viewer").chmod(0o755)
    monkeypatch.setenv("BROWSER", "./viewer")
    plumb("flamegraph", "--open", "-o", "a b.html")
    assert Path("opened").read_text() == f"{Path.cwd() / 'a b.html'}\n"
    monkeypatch.setenv("BROWSER", "false")
    assert "is written, but" in plumb("flamegraph", "--open", status=1).stderr
