"""mem, c2c and the types of data: on page faults, on built recordings, and against perf."""

import platform
import re
from collections import Counter
from pathlib import Path

import pytest
from accesses import HEAP, write_false_sharing
from harness import PLUMB, RECORDINGS, build, need, needs_shared, plumb, run
from synthetic import BYTE_ORDERS
from traces import make_sysfs

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def counts(keys, *flags):
    text = plumb("mem", "report", "-q", "-x", ";", "-s", keys, *flags).stdout
    rows = [line.split(";") for line in text.splitlines() if line]
    return Counter({tuple(cell.removeprefix("[.] ") for cell in row[2:]): int(row[1])
                    for row in rows})


def record_faults(*flags, compiler="gcc"):
    program = build("touches.c", "-w", *flags, cc=compiler)
    plumb("mem", "record", "-U", "-e", "page-faults/period=1/", "--", "-g", program)
    return program


def test_data_is_named_by_its_symbol_or_its_kind_of_memory():
    name = record_faults().rsplit("/", 1)[1]
    found = counts("sym,dso_daddr", "-g", "none")
    assert found["touch_static", name] == found["touch_field", "anon"] == 64
    assert found["touch_bytes", "[heap]"] == found["touch_bytes", "mapped"] == 64
    assert found["touch_bytes", "[stack]"] >= 60
    assert {("ledger",), ("ledger+0x2000",)} <= set(counts("symbol_daddr", "-g", "none"))
    assert "ledger+0x2000" in plumb("script", "-F", "addr,sym").stdout


@pytest.mark.parametrize("compiler, level", [("gcc", "-O2"), ("gcc", "-O0"), ("clang", "-O2")])
def test_the_type_and_the_field_of_each_access(compiler, level):
    record_faults(level, compiler=compiler)
    found = counts("sym,typeoff", "-g", "none")
    assert found["touch_static", "struct account +0 (id)"] == 64
    assert found["touch_through_member", "struct account +0 (id)"] == 64
    assert found["touch_field", "struct account +0x1010 (place.y)"] == 64
    assert {kind for name, kind in found if name == "touch_bytes"} <= {"char +0 (no field)",
                                                                       "(unknown)"}
    text = plumb("annotate", "--data-type=account", "-n").stdout
    assert re.search(r"128 +0 +0x8 +long( int)? id;\n +0 +0x8 +0x1000 +char\[\] history;\n"
                     r" +64 +0x1008 +0x10 +struct position {\n.* x;\n +64 +0x1010 .* y;\n", text)


def test_without_debug_info_no_type_is_known():
    record_faults("-g0")
    assert {kind for name, kind in counts("sym,type", "-g", "none") if "touch" in name} == {
        "(unknown)"}
    assert "no samples that access account" in plumb("annotate", "--data-type=account",
                                                     status=1).stderr


@pytest.mark.parametrize("order", BYTE_ORDERS)
def test_samples_are_weighed_by_their_latency(order):
    write_false_sharing(order)
    text = plumb("mem", "report", "-g", "none").stdout
    assert "# Total weight : 7187\n" in text
    assert re.search(r"41\.74% +30 +100 +L3 hit +\[\.\] touch_field .* ledger +touches\S* +HitM",
                     text)
    assert "# Total weight : 7187" not in plumb("mem", "-C", "2", "report").stdout
    assert counts("op,cache", "-g", "none")["STORE", "L1"] == 25


@needs_shared
def test_real_weights_and_sources_are_perf_s():
    need("perf")
    flags = ["-f", "-i", RECORDINGS / "public/quipper/perf.data.weight_struct"]
    ours, theirs = (run(tool, "mem", "-x", ",", "-D", "report", *flags).stdout if tool == PLUMB else
                    run(tool, "script", "-F", "tid,addr,weight", *flags).stdout
                    for tool in (PLUMB, "perf"))
    rows = [line.split(",") for line in ours.splitlines()[1:]]
    assert [(row[1], row[3][2:], row[4]) for row in rows] == [
        tuple(line.split()) for line in theirs.splitlines()]
    assert re.search(r"14\.43% +1 +249 +LFB/MAB hit .* None +L1 or L2 hit +No +N/A",
                     plumb("mem", "report", *flags).stdout)


def test_c2c_shows_each_side_of_a_contended_line():
    ledger = write_false_sharing()
    text = plumb("c2c", "report", "-N").stdout
    assert re.search(rf"0 +{ledger:#x} +0 +2 +80\.00% +40 +30 +10 +70 +40 +30 +25 +5 .*\n"
                     rf" +1 +{HEAP + 0x40:#x} +1 +1 +20\.00% .*\[heap\]\n\n", text)
    assert re.search(r"100\.00% +100\.00% +0\.00% .* 300 +100 +0 +40 +2 .* touch_field .*"
                     r"touches\.c:\d+ +0-1 +ledger: struct account \+0 \(id\)  on CPUs 0,2\n"
                     r" +100\.00% +touch_field <- main <- _start\n"
                     r" +0\.00% +0\.00% +100\.00% +100\.00% .* 0x8 .* touch_static .*\(history\)",
                     text)
    assert plumb("c2c", "report", "-d", "rmt", "-c", "tid").stdout.count("\n  ---") == 2
    assert "<-" not in plumb("c2c", "report", "-g", "none").stdout


def test_c2c_has_perf_s_totals():
    need("perf")
    write_false_sharing()
    ours, theirs = (dict(re.findall(r"(?m)^  (\S.*?) +: +([\d.%]+)$",
                                    run(tool, "c2c", "report", "--stats").stdout))
                    for tool in (PLUMB, "perf"))
    assert ours == theirs and len(ours) > 40


def test_c2c_has_perf_s_rows():
    need("perf")
    write_false_sharing()
    for flags in ([], ["-d", "lcl", "-c", "pid,iaddr"]):
        ours, theirs = ([line.split() for line in run(
            tool, "c2c", "report", "--stdio", "-g", "none", *flags).stdout.splitlines()
            if "0x" in line] for tool in (PLUMB, "perf"))
        # perf parts a list of nodes with spaces, and plumb has further columns.
        assert len(ours) == len(theirs) == 7
        for our, their in zip(ours, theirs):
            compared = their.index("[.]") + 4 if "[.]" in their else len(their)
            assert our[:compared] == their[:compared]


def test_perf_finds_the_nodes_in_our_recording():
    need("perf")
    plumb("mem", "record", "-U", "-e", "page-faults/period=1/", "true")
    text = run("perf", "report", "--header-only", "-I").stdout
    for path in Path("/sys/devices/system/node").glob("node*/cpulist"):
        assert f"# {path.parent.name} cpu list : {path.read_text()}" in text
        assert "Total records" in run("perf", "c2c", "report", "--stats").stdout


def test_each_cpu_s_events(monkeypatch):
    def events(*flags):
        plumb(*flags, "true")
        return plumb("evlist", "-v").stdout

    monkeypatch.setenv("SYSFS_PATH", "absent")
    assert "records page faults" in plumb("mem", "record", "true").stderr
    assert "cannot sample loads" in plumb("c2c", "record", "true", status=255).stderr
    monkeypatch.setenv("SYSFS_PATH", str(make_sysfs()))
    monkeypatch.setenv("LD_PRELOAD", build("intel_kernel.c", "-shared", "-fPIC", name="kernel.so"))
    monkeypatch.setenv("ASAN_OPTIONS", "verify_asan_link_order=0")
    assert re.fullmatch(r"cpu/mem-loads,ldlat=30/P\w*: .*config: 0x1cd.*ADDR.*CPU.*DATA_SRC"
                        r".*WEIGHT_STRUCT.*precise_ip: 3.*\ncpu/mem-stores/P\w*: .*\n",
                        events("c2c", "record"))
    assert re.fullmatch(r"cpu/mem-loads,ldlat=50/P.*\n",
                        events("mem", "-t", "load", "record", "--ldlat", 50))
    assert "ldlat-stores : available" in plumb("mem", "record", "-e", "list").stdout


def test_types_that_look_alike_keep_their_own_fields():
    for name, fields in (("a", "left, right"), ("b", "top, bottom")):
        Path(f"{name}.c").write_text(f"""
            static volatile struct {{ long {fields}, rest[510]; }} _Alignas(4096) bare;
            static volatile struct pair {{ long {fields}, rest[510]; }} _Alignas(4096) named;
            void {name}(void) {{ bare.{fields.split()[1]} = named.{fields.split()[1]} = 1; }}""")
    Path("main.c").write_text("void a(void), b(void); int main(void) { a(); b(); }")
    run("gcc", "-g", "-o", "alike", "a.c", "b.c", "main.c")
    plumb("mem", "record", "-U", "-e", "page-faults/period=1/", "./alike")
    assert {("struct (anonymous) at a.c:2 +0x8 (right)",), ("struct pair +0x8 (right)",),
            ("struct (anonymous) at b.c:2 +0x8 (bottom)",), ("struct pair +0x8 (bottom)",)} <= set(
        counts("typeoff"))
