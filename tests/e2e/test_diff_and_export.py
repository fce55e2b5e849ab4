"""diff, and export's formats. tests/peers loads those in the tools that they are for."""

import gzip
import json
import re
from collections import Counter
from pathlib import Path

import pytest
from harness import build, plumb, record, run, sample_count, stacks
from named_functions import SYMFS, NamedFunctions


def diff_rows(*flags, tool=plumb):
    lines = [line.split() for line in tool("diff", *flags).stdout.splitlines()]
    return {words[-1]: [word for word in words if re.fullmatch(r"[-+]?\d+\.\d+%?|~|N/A", word)]
            for words in lines if words and words[0] != "#"}


@pytest.fixture
def two_runs():
    before = NamedFunctions().add(500, "slower").add(400, "faster").add(90, "same").add(10, "gone")
    before.save("perf.data.old")
    before.next_run().add(700, "slower").add(200, "faster").add(98, "same").add(2, "new").save()


def test_deltas_ratios_and_noise(two_runs):
    assert list(diff_rows(*SYMFS).items()) == [
        ("slower", ["50.00%", "+20.00%"]), ("faster", ["40.00%", "-20.00%"]),
        ("gone", ["1.00%", "-1.00%"]), ("same", ["9.00%", "+0.80%", "~", "~"]),
        ("new", ["+0.20%", "~", "~"]),
    ]
    ratios = diff_rows("perf.data.old", "perf.data", "-c", "ratio", *SYMFS)
    assert ratios["slower"] == ["50.00%", "1.400000"] and ratios["new"] == ["N/A", "~"]
    assert ratios["same"] == ["9.00%", "1.088889", "~"]
    assert "new" not in diff_rows("-b", *SYMFS)


def test_functions_match_across_rebuilds_and_the_numbers_are_perf_s():
    record(build("deep.c"), 2, 0.05, flags=["-o", "old"])
    record("./deep", 2, 0.05, flags=["-o", "again"])
    record(build("deep.c", "-O1", "-no-pie", name="renamed"), 2, 0.05, flags=["-o", "new"])
    assert len(diff_rows("old", "new")["burn_left"]) >= 2
    for measure in ("delta", "ratio"):
        theirs = diff_rows("-c", measure, "old", "again", tool=lambda *words: run("perf", *words))
        assert diff_rows("-c", measure, "old", "again")["burn_left"][:2] == theirs["burn_left"]


def runs(name, *slow_counts):
    """Recordings in which only `parse` differs."""
    functions = NamedFunctions()
    for name_of_leaf in ("parse", "render", "load", "main", "_start"):
        functions.add(0, name_of_leaf)
    for index, count in enumerate(slow_counts):
        functions.next_run().add(count, "parse", "load", "main").add(1000, "render", "main").save(
            f"{name}{index}")
    return [f"{name}{index}" for index in range(len(slow_counts))]


def test_what_has_changed_comes_first_with_its_times():
    words = [*runs("old", 3000), *runs("new", 500), *SYMFS]
    text = plumb("diff", *words).stdout
    assert "from 4.00ms to 1.50ms (-62.5%)" in text
    first, second = [line.split() for line in text.splitlines() if line[:1] == " "]
    assert first[:5] == ["75.00%", "-41.67%", "3.00ms", "500us", "-2.50ms"] and "parse" in first
    assert second[:6] == ["25.00%", "+41.67%", "1.00ms", "1.00ms", "0", "~"]
    assert "Before" not in plumb("diff", "-c", "delta-abs", *words).stdout
    assert plumb("diff", "-t", ",", "-q", *words).stdout.split("\n")[0].count(",") == 3
    event, = json.loads(plumb("diff", "--json", "--children", *words).stdout)["events"]
    periods = {row["symbol"]: [side["period"] for side in row["sides"]] for row in event["rows"]}
    assert periods["load"] == [3_000_000, 500_000] and periods["main"] == [4_000_000, 1_500_000]


def test_a_limit_for_growth_allows_for_noise():
    def said(before, after, status, limit=5):
        return plumb("diff", "--fail-over", limit, *runs("old", *before), "--vs", *SYMFS,
                     *runs("new", *after), status=status).stderr

    assert re.search(r"1.00ms to 1.50ms \(\+50.0%\).* parse", said([1000], [1500], 1))
    said([1000], [1500], 0, limit=30)
    said([1500], [1000], 0)
    said([20], [28], 0, limit=0)  # too few samples
    said([600, 1400, 1000], [1900, 1100, 1500], 0)  # the runs differ as much among themselves
    assert "parse" in said([990, 1010, 1000], [1490, 1510], 1)
    assert "--vs" in plumb("diff", "--fail-over", 5, "old0", "old1", "new0", status=1).stderr
    assert "before it" in plumb("diff", "--vs", "old0", "new0", status=1).stderr


def test_what_diff_cannot_compare(two_runs):
    NamedFunctions(["task-clock"]).add(1, "slower").save("other")
    assert "no event in common" in plumb("diff", "perf.data", "other", status=1).stderr
    assert "16" in plumb("diff", *["other"] * 17, status=None).stderr
    assert "wdiff" in plumb("diff", "-c", "wdiff", status=129).stderr
    assert "two recordings" in plumb("diff", "-s", "pid", status=129).stderr


@pytest.fixture
def functions():
    (NamedFunctions(["cpu-clock", "page-faults"]).name_thread(42, "other one")
     .add(3, "a;b", "main").add(2, "leaf", "main", tid=42).add(1, "main", event=1).save())


def test_folded(functions):
    done = plumb("export", *SYMFS)
    assert done.stdout == "functions;_start;main;a:b 3\nother one;_start;main;leaf 2\n"
    assert "--event" in done.stderr
    assert plumb("export", *SYMFS, "--period", "--tid", 42).stdout.endswith("leaf 2000\n")
    assert plumb("export", *SYMFS, "-S", "leaf").stdout.count("\n") == 1
    assert plumb("export", *SYMFS, "-e", "page-faults").stdout == "functions;_start;main 1\n"
    assert "has no 'x'" in plumb("export", "-e", "x", status=1).stderr
    assert "recording itself" in plumb("export", "-o", "perf.data", status=1).stderr
    assert "No space" in plumb("export", "-o", "/dev/full", status=1).stderr


def test_folded_stacks_are_script_s():
    plumb("record", "-g", "-e", "cpu-clock", "-c", 500000, build("shapes.c"), 0.02)
    folded = Counter()
    for line in plumb("export").stdout.splitlines():
        names, _, count = line.rpartition(" ")
        folded[tuple(reversed(re.sub(r"\.[a-z]+\.\d+", "", names).split(";")[1:]))] += int(count)
    assert folded.total() == sample_count()
    assert not Counter(tuple(stack) for stack in stacks() if "[unknown]" not in stack) - folded


def test_firefox(functions):
    plumb("export", "--format", "firefox", *SYMFS, "-o", "out.json")
    profile = json.loads(Path("out.json").read_text())
    first, second = profile["threads"]
    assert (first["name"], second["name"], second["tid"]) == ("functions", "other one", 42)
    times = [sample[1] for sample in first["samples"]["data"] + second["samples"]["data"]]
    assert times == [0, 0.001, 0.002, 0.003, 0.004]
    names, stack = [], second["samples"]["data"][0][0]
    while stack is not None:
        stack, frame = second["stackTable"]["data"][stack]
        location, *_, category, _ = second["frameTable"]["data"][frame]
        names.append(second["stringTable"][location].split(" (in ")[0])
    assert names == ["leaf", "main", "_start"]
    assert profile["meta"]["categories"][category]["name"] == "JIT"


def test_pprof_is_a_protobuf_with_both_events(functions):
    plumb("export", "--format", "pprof", *SYMFS, "-o", "out.pb.gz")
    Path("out.pb").write_bytes(gzip.decompress(Path("out.pb.gz").read_bytes()))
    with open("out.pb") as message:
        text = run("protoc-c", "--decode_raw", stdin=message).stdout
    assert len(re.findall(r"^2 {", text, re.M)) == 3 and text.count("\n4 {") >= 4
    for word in ("cpu-clock", "nanoseconds", "page-faults", "other one", "a;b"):
        assert f'6: "{word}"' in text


def test_a_key_can_be_added_to_the_default():
    NamedFunctions().add(5, "work").save("perf.data.old").save()
    assert re.search("Command.*Symbol|Symbol.*Command", plumb("diff", "-s", "+comm", *SYMFS).stdout)
