"""One function is one row, and two are two, in every view."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from harness import WORKLOADS, build, folded, parse_rows, plumb, record, rows_by_symbol, run, stacks

NAMESAKES = ["process (namesakes.cpp)", "process (other.cpp)", "solve(int)", "solve(double)"]
INLINED_NAMESAKES = ["prepare (namesakes.cpp)", "prepare (other.cpp)", "everywhere"]


def build_namesakes(cc="g++", *flags):
    shutil.copy(WORKLOADS / "namesakes.cpp", "other.cpp")
    run(cc, "-O2", "-g", *flags, "-DOTHER", "-c", "other.cpp")
    return build("namesakes.cpp", "other.o", *flags, cc=cc)


def leaves():
    found = Counter()
    for stack, count in folded().items():
        found[stack[-1]] += count
    return found


@pytest.mark.parametrize("cc, flags", [("g++", []), ("clang++", []), ("g++", ["-flto"]),
                                       ("clang++", ["-gsplit-dwarf"])])
def test_namesakes_stay_apart_and_inlined_copies_are_one(cc, flags):
    record(build_namesakes(cc, *flags))
    rows = [row.cells[-1][4:] for row in parse_rows(
        plumb("report", "--stdio", "--no-children", "-g", "none", "--dsos", "namesakes").stdout)]
    names = [re.sub(r"\.lto_priv\.\d+| \(inlined\)", "", name) for name in rows]
    wanted = INLINED_NAMESAKES + NAMESAKES[2 * ("-flto" in flags):]
    assert len(set(rows)) == len(rows) and set(wanted) <= set(names)
    lambdas = [name for name in names if "operator()" in name]
    assert sorted(name.split("(")[0] for name in lambdas) == ["parse", "render", "render"]
    assert set(wanted + lambdas) <= set(leaves())


def test_symbols_alone_tell_them_apart():
    record(build_namesakes("g++", "-g0"), flags=[])
    assert set(NAMESAKES) <= set(rows_by_symbol())
    assert set(rows_by_symbol("--symbols", "process,solve(int)", "--sort", "dso,sym")) == set(
        NAMESAKES[:3])


def test_the_page_and_the_picture_have_the_same_names():
    record(build_namesakes())
    for page in ("page.html", "page.svg"):
        plumb("flamegraph", "-o", page)
        assert all(name in Path(page).read_text() for name in NAMESAKES + INLINED_NAMESAKES)


def test_a_diff_gives_a_function_one_name_on_both_sides():
    record(build_namesakes())
    times = plumb("script", "-F", "time,ip,sym", "-G", "--symbols", "process").stdout
    assert len(times.splitlines()) > 20
    shutil.move("perf.data", "both.data")
    run("g++", "-O2", "-g", "-xc++", "-", WORKLOADS / "namesakes.cpp", "-o", "namesakes",
        input="void other() {}")
    record("./namesakes")
    [line] = [line for line in plumb("diff", "perf.data", "both.data").stdout.splitlines()
              if "[.] process" in line and "other.cpp" not in line]
    assert "(namesakes.cpp)" in line and len(re.findall(r"\d+\.\d+%", line)) == 2


def test_rust_closures():
    Path("two.rs").write_text("""
        use std::ptr::write_volatile; static mut SINK: u64 = 0;
        #[inline(never)] fn call(f: &dyn Fn()) { f() }
        fn main() {
            call(&|| for i in 0..150_000_000 { unsafe { write_volatile(&mut SINK, i) } });
            call(&|| for i in 9..250_000_000 { unsafe { write_volatile(&mut SINK, !i) } });
        }""")
    run("rustc", "-O", "-g", "two.rs")
    record("./two")
    assert {"two::main::{{closure}} (two.rs:5)", "two::main::{{closure}} (two.rs:6)"} <= {
        name for stack in folded() for name in stack}


@pytest.mark.parametrize("cc, flags, pair", [
    ("gcc", [], "static"), ("clang", ["-fuse-ld=lld", "-Wl,--icf=all"], "global"),
    ("gcc", ["-fuse-ld=gold", "-Wl,--icf=all"], "global")])
def test_folded_functions_have_all_their_names(cc, flags, pair):
    record(build("folded.c", "-ffunction-sections", *flags, cc=cc))
    assert leaves()[f"cold_{pair} | hot_{pair}"] > 50
    assert not any(name.startswith("cold") and "hot" not in name for name in leaves())
    assert f"cold_{pair} | hot_{pair}" in rows_by_symbol("--symbols", f"hot_{pair},main")


def test_a_stripped_function_is_one_row():
    record(build("deep.c", name="full"), 2, 0.2)
    starts = dict(reversed(pair) for pair in re.findall(r"(\w+) [tT] (burn_\w+)",
                                                        run("nm", "full").stdout))
    run("strip", "-o", "stripped", "full")
    record("./stripped", 2, 0.2, flags=["-g", "-N", "--buildid-dir", "none"])
    flags = ["--buildid-dir", "none"]
    rows = rows_by_symbol(*flags, "--no-children", "--dsos", "stripped", "--sort", "dso,sym")
    hot = {int(name, 16) for name, row in rows.items() if row.numbers[0] > 2}
    assert hot == {int(start, 16) for start in starts.values()}
    plumb("flamegraph", *flags, "-o", "page.svg")
    assert all(f"[stripped+{start:#x}]" in Path("page.svg").read_text() for start in hot)
    assert "[stripped]" in {stack[-1] for stack in folded(*flags)}


def test_a_very_long_name_is_demangled():
    types = [f"Type{number:040}" for number in range(100)]
    Path("long.cpp").write_text("".join(f"struct {name};" for name in types) + f"""
        volatile long sink;
        template <class...> __attribute__((noipa)) void spin() {{ while (sink++ < 50000000); }}
        int main() {{ spin<{", ".join(types)}>(); }}""")
    record(build(Path("long.cpp").absolute(), cc="g++"))
    assert f"spin<{', '.join(types)}>" in {stack[0] for stack in stacks() if stack}
