"""Reports for a person: trees against a plain model of them, --tidy and --summary."""

import json
import random
import re
from collections import Counter

import pytest
from harness import build, needs_bpf, plumb, record
from named_functions import SYMFS, NamedFunctions


def report(*flags):
    return plumb("report", "--stdio", *flags).stdout


@pytest.mark.parametrize("order", ["caller", "callee"])
@pytest.mark.parametrize("children", ["--children", "--no-children"])
def test_each_row_s_tree_has_its_part_of_each_stack(order, children):
    chance, functions, expected = random.Random(20), NamedFunctions(), Counter()
    for _ in range(400):
        stack, count = chance.choices("abcde", k=chance.randint(1, 7)), chance.randint(1, 3)
        functions.add(count, *stack)
        shown = [*stack, "_start"][::1 if order == "callee" else -1]
        for row in set(shown) if children == "--children" else {stack[0]}:
            expected[row, ";".join(shown[0 if row == stack[0] else shown.index(row):])] += count
    functions.save()
    found = Counter()
    for line in report("-q", *SYMFS, children, "-s", "sym", "-g", f"folded,0,{order},count"
                       ).splitlines():
        if "[.]" in line:
            row = line.split()[-1]
        elif line:
            found[row, line.split()[1]] += int(line.split()[0])
    assert found == expected


@pytest.mark.threaded
def test_more_samples_than_one_batch_has():
    chance, functions, expected = random.Random(21), NamedFunctions(), Counter()
    for _ in range(6000):
        stack = chance.choices("abc", k=chance.randint(1, 9))
        functions.add(1, *stack, tid=chance.choice([41, 42, 73]))
        expected[";".join(["_start", *stack[::-1]])] += 1
    functions.save()
    found = Counter()
    for line in plumb("export", *SYMFS).stdout.splitlines():
        found[line.split(";", 1)[1].split()[0]] += int(line.split()[-1])
    assert found == expected


def test_recursion_is_folded_and_no_share_changes(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    name = "ns::Table<" + "std::map<int, std::string>, " * 9 + "int>::find"
    (NamedFunctions().add(30, name, *["descend"] * 1024, "main").add(10, "descend", "main")
     .add(60, "leaf", *["odd", "even"] * 50, "main").save())
    tidy, plain = report(*SYMFS, "--tidy"), report(*SYMFS)
    assert "40.00% descend ×1024\n" in tidy and "×" not in plain and name in plain
    assert re.search(r"even ×50\n.*odd ×50\n.* leaf\n", tidy) and "ns::Table<…>::find" in tidy
    assert max(map(len, tidy.splitlines()[1:])) <= 80 and len(tidy.splitlines()) < 70
    assert tidy.count("descend ×1024") < 5  # main's tree is not printed twice
    shares = [sorted(re.findall(r"^ *[\d.]+% +[\d.]+%", text, re.M)) for text in (tidy, plain)]
    assert shares[0] == shares[1]


def test_a_deep_tree_stays_within_the_width(monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    functions = NamedFunctions()
    for depth in range(1, 60):
        functions.add(1, *(f"level_{level}" for level in range(depth, 0, -1)))
    functions.save()
    text = report(*SYMFS, "--tidy", "-q", "-s", "sym", "-S", "_start")
    assert "level_59" in text and "»" in text and max(map(len, text.splitlines())) <= 60


def test_only_what_compilers_add_is_dropped():
    NamedFunctions().add(1, "Cache.cold", "com.part.Main").save()
    assert re.search(r"com\.part\.Main\n +Cache\.cold\n", report(*SYMFS, "--tidy"))
    record(build("deep.c"), 2, 0.05)
    assert "@@GLIBC" in report() and "@GLIBC" not in report("--tidy")


def test_the_summary():
    record(build("deep.c"), 200, 0.2)
    text = plumb("report", "--summary").stdout
    assert len(text.splitlines()) <= 36 and max(map(len, text.splitlines())) <= 100
    assert re.search(r"deep\.c:2[01] +burn_left", text)
    assert "burn_left ← descend ×200 ← left ← main\n" in text
    event, = json.loads(plumb("report", "--json").stdout)["events"]
    share = next(row["percent"] for row in event["functions"] if row["function"] == "burn_left")
    assert re.search(rf"{share:.2f}%.*burn_left", report("--no-children"))
    assert event["lines"][0]["file"].endswith("deep.c") and event["paths"][0]["whole"]
    assert event["paths"][0]["frames"][1] == {"function": "descend", "inlined": False,
                                              "repeats": 200}
    assert "--sort" in plumb("report", "--summary", "-s", "dso", status=1).stderr


@needs_bpf
def test_the_summary_has_waits_and_findings():
    plumb("record", "--off-cpu", "sh", "-c", f"sleep 0.1; {build('deep.c', '-s')} 2 0.1")
    assert re.search(r"Waits.*\n(.*\n)*.*% +sleep ", plumb("report", "--summary").stdout)
    summary = json.loads(plumb("report", "--json").stdout)
    assert summary["waited"] > 1e8 and "child" in {wait["cause"] for wait in summary["waits"]}
    assert any("stripped" in finding["message"] for finding in summary["findings"])
