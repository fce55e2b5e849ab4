"""Branch records, in recordings that are built or were made elsewhere: no test has the hardware."""

import re
import subprocess

import pytest
from harness import (
    PLUMB, RECORDINGS, need, needs_perf_6_1, needs_shared, parse_rows, plumb, run, stacks, words_of,
)
from synthetic import (
    ANY_BRANCH, BRANCH_STACK, BYTE_ORDERS, CALL_STACK, CALLCHAIN, HW_INDEX, IN_KERNEL, KERNEL,
    KERNEL_PART, PLAIN, USER_PART, Program, tables,
)

COND, CALL, RET = 1, 4, 6
LBR_CUT = "[cut: LBR ended]"


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("calls"))


def with_branches(code, order="<", fields=0):
    """Four samples in leaf. Before three of them, middle has been round its loop three times."""
    recording = code.recording(order, fields=PLAIN | BRANCH_STACK | fields, branches=ANY_BRANCH)
    call = (code.middle + 16, code.leaf)
    loop = [(code.middle + 28, code.middle + 16, "P", 2, COND),
            (code.leaf + 12, code.middle + 20, "PX", 300, RET), (*call, "P", 4, CALL)]
    chain = [USER_PART, code.leaf + 4, code.middle + 20, code.main + 8, code.start + 8]
    for turns, flags in ((0, "MA"), (3, "P"), (3, "P"), (3, "P")):
        recording.sample(code.leaf + 4, period=1000, chain=chain, branches=[
            (*call, flags, 4, CALL), *loop * turns, (code.main + 4, code.middle, "", 0, CALL)])
    return recording


def counts(*flags):
    rows = parse_rows(plumb("report", "-n", *flags).stdout)
    return {" ".join(row.cells[1:]): int(row.cells[0]) for row in rows}


@pytest.mark.parametrize("order", BYTE_ORDERS)
def test_report_counts_each_branch(code, order):
    with_branches(code, order).write()
    assert counts() == {
        "calls calls [.] middle [.] leaf 4": 13, "calls calls [.] leaf [.] middle 300": 9,
        "calls calls [.] middle [.] middle 2": 9, "calls calls [.] main [.] middle -": 4,
    }
    assert counts("-b", "--sort", "addr_from,mispredict,abort,in_tx") == {
        "[.] middle+0x10 N . .": 12, "[.] middle+0x10 Y A .": 1, "[.] leaf+0xc N . T": 9,
        "[.] middle+0x1c N . .": 9, "[.] main+0x4 N . .": 4,
    }
    assert plumb("report").stdout.split("# Branch Statistics:\n#\n")[1].split() == [
        "COND_BWD:", "25.7%", "COND:", "25.7%", "CALL:", "48.6%", "RET:", "25.7%"]
    assert counts("--symbols", "main") == {}
    assert counts("--no-branch-stack") == {"calls calls [.] leaf": 4}


@pytest.mark.parametrize("flags", [
    "-n", "-s +mispredict", "-s +dso_to,in_tx,abort", "-s srcline_from,srcline_to",
    "-s addr_from,addr_to", "-s sym,dso", "-S leaf",
])
@needs_perf_6_1
def test_branch_report_is_what_perf_prints(code, flags):
    with_branches(code, fields=CALLCHAIN).write()
    assert [] != tables(PLUMB, *flags.split()) == tables("perf", *flags.split())


@pytest.mark.parametrize("order", BYTE_ORDERS)
@needs_perf_6_1
def test_script_prints_branches_as_perf_does(code, order):
    with_branches(code, order, CALLCHAIN).write()
    assert plumb("script", "-F", "brstacksym").stdout.startswith(
        "middle+0x10/leaf+0x0/M/-/A/4/CALL/- main+0x4/middle+0x0/-/-/-/0/CALL/- \n")
    for fields in ("brstack", "brstacksym,dso", "+brstack", "comm,brstack,brstacksym"):
        # perf 6.1 has no last field, for speculation, and no space before a binary.
        ours = plumb("script", "-F", fields).stdout.replace("/- ", " ").replace(" (", "(")
        perfs = run("perf", "script", "-F", fields).stdout.replace(" (", "(")
        assert words_of(ours) == words_of(perfs)


@pytest.mark.parametrize("fields", [0, CALLCHAIN])
def test_history_has_branches_then_callers(code, fields):
    with_branches(code, fields=fields).write()
    text = plumb("report", "--branch-history", "--no-children", "-g", "folded,count").stdout
    found = dict(re.findall(r"^(\d) (.*)", re.sub(r" (loop\.c:|\+)\d+", "", text), re.M))
    call = "leaf (CALL predicted:92.3% abort:7.7%);middle (cycles:4"
    rest = ";middle (CALL);main" + (";_start (calltrace)" if fields else "")
    assert found == {
        "1": f"{call}){rest}",
        "3": f"{call} iter:3);middle (COND_BWD);middle (cycles:2);middle (RET);leaf (cycles:300);"
             f"{call}){rest}",
    }
    assert "loop.c:9" in parse_rows(plumb("report", "--branch-history").stdout)[0].cells


def test_a_cut_file_still_gets_a_branch_report_and_a_pipe_when_asked(code):
    recording = with_branches(code)
    recording.write_pipe()
    assert (sum(counts().values()), sum(counts("-b").values())) == (4, 35)
    recording.write()
    run("truncate", "-s", "-300", "perf.data")
    assert sum(counts().values()) == 35


def test_branches_that_are_not_there_are_refused(code):
    recording = code.recording()
    recording.sample(code.leaf)
    recording.write()
    for command in ("report -b", "report --branch-history", "report -s mispredict",
                    "script -F brstack"):
        assert "Record with -b or -j" in plumb(*command.split(), status=1).stderr


@pytest.mark.parametrize("order", BYTE_ORDERS)
def test_lbr_call_stacks_are_whole_or_marked(code, order):
    recording = code.recording(order, fields=PLAIN | BRANCH_STACK | CALLCHAIN,
                               branches=CALL_STACK | HW_INDEX)
    recording.features[28] = (recording.pack("I", 1) + recording.text("branches")
                              + recording.text("4"))
    inner, outer = (code.middle + 16, code.leaf), (code.main + 4, code.middle)
    root, nameless = (code.start + 4, code.main), (0x1000, code.middle)
    for calls in ([inner, outer, root], [inner] * 4, [inner], [inner, nameless],
                  [inner] * 3 + [nameless], [inner] * 3 + [root], [inner, outer, (0, 0)]):
        recording.sample(code.leaf + 4, chain=[USER_PART, code.leaf + 4, 0x77], branches=calls)
    recording.sample(KERNEL + 1, mode=IN_KERNEL, branches=[inner, outer],
                     chain=[KERNEL_PART, KERNEL + 1, USER_PART, code.leaf + 4])
    recording.write()
    assert stacks() == [
        ["leaf", "middle", "main", "_start"],
        ["leaf", *["middle"] * 4, LBR_CUT],
        ["leaf", "middle", LBR_CUT],
        ["leaf", "middle", "[unknown]"],
        ["leaf", *["middle"] * 3, "[unknown]", LBR_CUT],
        ["leaf", *["middle"] * 3, "_start"],
        ["leaf", "middle", "main"],
        ["[unknown]", "leaf", "middle", "main"],
    ]
    assert stacks("--max-stack", 2)[0] == ["leaf", "middle", "[cut: depth limit]"]
    shares = {row.cells[-1]: row.numbers for row in parse_rows(plumb("report").stdout)}
    assert shares["[.] main"] == [37.5, 0]


@needs_shared
@pytest.mark.parametrize("name", [
    "branch-4.14", "branch_stack_hw_index", "raw_callgraph_branch-3.4",
])
@needs_perf_6_1
def test_public_branches_agree_with_perf(name):
    data = ["-i", RECORDINGS / f"public/quipper/perf.data.{name}"]
    for flags in (["-n", "-s", "comm,dso_from,dso_to,mispredict"],
                  ["--no-branch-stack", "-s", "comm,dso", "-g", "none"]):
        assert [] != tables(PLUMB, *data, *flags) == tables("perf", *data, *flags)
    script = ["script", "-f", *data, "-F", "tid,brstack"]
    assert [] != plumb(*script).stdout.replace("/- ", " ").split() == run(
        "perf", *script).stdout.split()
    assert parse_rows(plumb("report", "-f", *data, "--branch-history").stdout)[0].tree


def asked_of_the_kernel(tool, flags):
    """Whether or not the kernel agrees."""
    need(tool)
    text = subprocess.run([tool, "record", "-vv", "-e", "cycles:u", *flags.split(), "true"],
                          stderr=subprocess.PIPE, text=True, timeout=60).stderr
    fields = dict(re.findall(r"^  (\w+) +(\S+)$", text.split("perf_event_attr:")[1], re.M))
    return (set(fields["sample_type"].split("|")) - {"IDENTIFIER"}, fields["branch_sample_type"],
            fields.get("exclude_callchain_user"))


@pytest.mark.parametrize("flags", [
    "-b", "--call-graph lbr", "-j any_call,u", "-j ANY_RET,cond,k,hv,save_type",
    "-j call,ind_call,ind_jmp,in_tx", "-j no_tx,abort_tx,stack,priv",
])
def test_record_asks_for_what_perf_asks_for(flags):
    assert asked_of_the_kernel(PLUMB, flags) == asked_of_the_kernel("perf", flags)


@pytest.mark.parametrize("flags, status, words", [
    ("-b -e cpu-clock", 255, "cannot record branches with 'cpu-clock"),
    ("--call-graph lbr -e cpu-clock", 255, "cannot record LBR call stacks"),
    ("--call-graph lbr -e cycles:k", 255, "are of user code"),
    ("-b -j any", 255, "give only one"),
    ("-j any,sideways", 129, "'sideways' is unknown"),
    ("-j ,", 129, "no branch filter"),
])
def test_record_says_why_not(flags, status, words):
    assert words in plumb("record", *flags.split(), "true", status=status).stderr
