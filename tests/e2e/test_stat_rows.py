"""`stat`: rows by topology, metrics, summaries and recordings."""

import json
import os
import re
from pathlib import Path

import pytest
from harness import needs_root, plumb, run


def fields(*flags):
    return [line.split(",") for line in plumb("stat", "-x,", *flags).stderr.splitlines()]


@needs_root
@pytest.mark.parametrize("rows", ["--per-core", "--per-die", "--per-socket", "--per-node"])
def test_rows_have_perfs_names_and_all_cpus(rows):
    line = ["stat", "-x,", "-a", rows, "-e", "cpu-clock", "true"]
    ours, perfs = ([row.split(",")[:2] for row in done.stderr.splitlines()]
                   for done in (plumb(*line), run("perf", *line)))
    assert ours == perfs and sum(int(row[1]) for row in ours) == os.cpu_count()


def test_the_summary_adds_up_the_intervals():
    *intervals, summary = fields("-I", 20, "--summary", "-e", "page-faults", "--", "sh", "-c",
                                 "sleep 0.03; sleep 0.03")
    assert summary[0].strip() == "summary"
    assert int(summary[1]) == sum(int(row[1]) for row in intervals if row[1].isdigit()) > 0


def test_the_table_has_each_run():
    text = plumb("stat", "-r", 3, "--table", "-n", "true").stderr
    assert len(re.findall(r"^ +[\d.]+ \([+-][\d.]+\) #", text, re.M)) == 3


def test_a_metric_from_a_folder():
    os.mkdir("metrics")
    Path("metrics/own.json").write_text(json.dumps([{
        "MetricName": "odd", "MetricGroup": "Own", "ScaleUnit": "1things",
        "MetricExpr": r"2 * page\-faults + (1 if #num_cpus > 0 else 5)"}]))
    [row] = fields("--metrics-dir", "metrics", "-M", "Own", "true")
    assert float(row[-2]) == 2 * int(row[0]) + 1 and "odd" in row[-1]
    assert "odd" in plumb("stat", "--metrics-dir", "metrics", "-M", "odd", "--metric-only",
                          "true").stderr
    assert "odd" in plumb("list", "--metrics-dir", "metrics", "metric").stdout
    assert "odd" in plumb("stat", "--metrics-dir", "metrics", "-M", "od", "true",
                          status=None).stderr


def test_recorded_counts_read_the_same_in_plumb_and_perf():
    counted = plumb("stat", "record", "-e", "page-faults", "true").stderr
    count = re.search(r"(\S+) +page-faults", counted)[1]
    for done in (plumb("stat", "report"), run("perf", "stat", "report")):
        assert re.search(rf" {count} +page-faults", done.stderr)
    counted = run("perf", "stat", "record", "-o", "perf.data", "-e", "page-faults", "true").stderr
    assert re.search(r"\S+ +page-faults", counted)[0] in plumb("stat", "report").stderr
