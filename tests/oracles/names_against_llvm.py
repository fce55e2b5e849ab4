"""Compares plumb's functions, inlined calls and lines with llvm-symbolizer's."""

import argparse
import collections
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile

SKIPPED = 77
ADDRESSES = 6000
FEWEST_WITH_LINES = 3000
FEWEST_INLINED = 200
MOST_SHOWN = 10

Frame = collections.namedtuple("Frame", "function file line")


def skip(reason):
    print("skipped:", reason)
    sys.exit(SKIPPED)


def run(tool, *arguments, stdin=None):
    if not shutil.which(tool):
        skip(f"{tool} is not installed")
    # Either side might otherwise fetch debug files.
    environment = {**os.environ, "DEBUGINFOD_URLS": ""}
    return subprocess.run([tool, *arguments], input=stdin, stdout=subprocess.PIPE, text=True,
                          env=environment, check=True).stdout


def file_with_dwarf(binary):
    headers = run("readelf", "--sections", "--notes", "--wide", binary)
    if re.search(r"\.z?debug_info", headers):
        return binary
    build_id = re.search(r"Build ID: (\w\w)(\w+)", headers)
    path = build_id and "/usr/lib/debug/.build-id/{}/{}.debug".format(*build_id.groups())
    if not path or not os.path.exists(path):
        skip(f"the debug file of {binary} is not installed")
    return path


def symbols_by_address(path):
    symbols = collections.defaultdict(set)
    for line in run("nm", "--defined-only", path).splitlines():
        address, _, name = line.split(maxsplit=2)
        symbols[int(address, 16)].add(name)
    return symbols


def frame(function, path, line):
    # Without a line, llvm-symbolizer takes a file name from the symbol table, which plumb does not.
    return Frame(function, os.path.basename(path) if int(line) else "", int(line))


def ask_plumb(probe, binary):
    """Gives {address: (the address of its symbol, its frames)}."""
    answers = {}
    for line in run(probe, binary, str(ADDRESSES)).splitlines():
        address, symbol, *fields = line.split("\t")
        frames = [frame(*fields[at:at + 3]) for at in range(0, len(fields), 3)]
        answers[int(address, 16)] = (int(symbol, 16), frames)
    return answers


def ask_llvm(path, addresses):
    """Gives {address: its frames}."""
    output = run("llvm-symbolizer", "--inlines", "--no-demangle", "--output-style=JSON",
                 f"--obj={path}", stdin="".join(f"{address:#x}\n" for address in addresses))
    return {
        int(answer["Address"], 16): [
            frame(each["FunctionName"], each["FileName"], each["Line"])
            for each in answer["Symbol"]
        ]
        for answer in map(json.loads, output.splitlines())
    }


def difference(ours, theirs, aliases):
    if len(ours) != len(theirs):
        return "the number of frames"
    if [each.function for each in ours[:-1]] != [each.function for each in theirs[:-1]]:
        return "an inlined function"
    outermost = {ours[-1].function, theirs[-1].function}
    if len(outermost) > 1 and not outermost <= aliases:
        return "the outermost function"
    if [each.line for each in ours] != [each.line for each in theirs]:
        return "a line"
    if [each.file for each in ours] != [each.file for each in theirs]:
        return "a file"
    return None


def compare(plumb, llvm, symbols):
    mismatches = collections.Counter()
    for address, (symbol, ours) in sorted(plumb.items()):
        differs = difference(ours, llvm[address], symbols[symbol])
        if differs:
            mismatches[differs] += 1
            if mismatches[differs] <= MOST_SHOWN:
                print(f"{address:#x}: {differs}\n  plumb: {ours}\n  llvm:  {llvm[address]}")
    with_lines = sum(frames[0].line > 0 for frames in llvm.values())
    inlined = sum(len(frames) > 1 for frames in llvm.values())
    print(f"{len(plumb)} addresses compared, {with_lines} with lines and {inlined} in inlined "
          f"code: {sum(mismatches.values())} mismatches", dict(mismatches) or "")
    return not mismatches and with_lines >= FEWEST_WITH_LINES and inlined >= FEWEST_INLINED


def check_binary(probe, binary):
    if not os.path.exists(binary):
        skip(f"there is no binary at {binary}")
    dwarf = file_with_dwarf(binary)
    plumb = ask_plumb(probe, binary)
    return compare(plumb, ask_llvm(dwarf, plumb), symbols_by_address(dwarf))


def check_trimmed(probe, trimmed, whole):
    """llvm-symbolizer takes the DWARF of dropped code for that of live code. So it is asked about
    the same byte of the same function in a program from which nothing was dropped."""
    symbols = symbols_by_address(trimmed)
    start_in_whole = {
        name: start for start, names in symbols_by_address(whole).items() for name in names
    }
    plumb = {
        address: (symbol, frames)
        for address, (symbol, frames) in ask_plumb(probe, trimmed).items()
        if frames[-1].function  # the padding between functions has no counterpart
    }
    moved = {
        address: address - symbol + start_in_whole[frames[-1].function]
        for address, (symbol, frames) in plumb.items()
    }
    llvm = ask_llvm(whole, moved.values())
    return compare(plumb, {address: llvm[moved[address]] for address in plumb}, symbols)


def check_build(probe, compiler, source, *flags):
    with tempfile.TemporaryDirectory() as folder:
        code, whole, trimmed = (os.path.join(folder, name) for name in ("a.o", "whole", "trimmed"))
        run(compiler, *flags, source, "-c", "-o", code)
        run(compiler, *flags, code, "-o", whole)
        if not check_binary(probe, whole):
            return False
        if "-ffunction-sections" not in flags:
            return True
        run(compiler, *flags, code, "-Wl,--gc-sections", "-o", trimmed)
        return check_trimmed(probe, trimmed, whole)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("probe", help="the path of names_probe")
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("--binary")
    subject.add_argument("--build", nargs=argparse.REMAINDER,
                         help="a compiler, a source file and any flags")
    options = parser.parse_args()
    if options.binary:
        return check_binary(options.probe, options.binary)
    return check_build(options.probe, *options.build)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
