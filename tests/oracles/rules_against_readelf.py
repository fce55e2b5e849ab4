"""rules_against_readelf.py PROBE PATH...: compares every row of each x86-64 binary's .eh_frame with
readelf's, and the lengths of its first instructions with objdump's. A folder stands for all the
libraries in it."""

import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

REGISTERS = "rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 ra".split()
CODE_BYTES = 1 << 20
SKIPPED = 77


def output_of(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, errors="replace",
                          **options).stdout


def rows_by_readelf(path):
    """Each address with the last row that starts there."""
    rows, columns, end = {}, [], 0
    listing = output_of("readelf", "--debug-dump=frames-interp,no-follow-links", path)
    for line in listing.split("Contents of the .debug_frame")[0].splitlines():
        words = re.sub(r" \(\w+\)", "", line).split()
        if words[3:4] in (["CIE"], ["FDE"]):
            end = int(words[-1].split("..")[1], 16) if words[3] == "FDE" else 0
        elif words[:1] == ["LOC"]:
            columns = words[2:]
        elif words and len(words[0]) == 16 and int(words[0], 16) < end:
            saved = dict(zip(columns, words[2:]))
            cfa = re.sub(r"^\w+(?=[+-])", lambda name: f"r{REGISTERS.index(name[0])}", words[1])
            rules = [saved.get(name, "u") for name in REGISTERS]
            rows[int(words[0], 16)] = [cfa, *("u" if rule == "s" else rule for rule in rules)]
    return rows


def lengths_by_objdump(path):
    start = int(re.search(r"\.text +\w+ +(\w+)", output_of("objdump", "-h", path) + ".text 0 0")[1],
                16)
    listing = output_of("objdump", "-dw", "-j.text", f"--stop-address={start + CODE_BYTES}", path)
    found = re.findall(r"^ +(\w+):\t([0-9a-f ]+)\t(.*)", listing, re.MULTILINE)
    # objdump joins fwait to the next instruction, and shows prefixes in data as instructions.
    return {int(address, 16): len(code.split()) for address, code, text in found[:-1]
            if not re.search(r"\(bad\)|^\.byte|rex|data16|addr32|^\w+ *$", text)
            and not code.startswith("9b")}


def compare(probe, path):
    rows, lengths = rows_by_readelf(path), lengths_by_objdump(path)
    addresses = sorted({*rows, *lengths})
    answers = output_of(probe, path, input="".join(f"{at:x}\n" for at in addresses)).splitlines()
    wrong_rows = wrong_lengths = 0
    for address, answer in zip(addresses, answers, strict=bool(addresses)):
        length, *row = answer.split()
        if rows.get(address, row) != row:
            wrong_rows += 1
            print(f"{path} {address:#x}: plumb has {row}, and readelf {rows[address]}")
        if int(length) not in (0, lengths.get(address, int(length))):
            wrong_lengths += 1
            print(f"{path} {address:#x}: plumb takes {length} bytes, objdump {lengths[address]}")
    return len(rows), wrong_rows, len(lengths), wrong_lengths


def is_x86_64(path):
    with open(path, "rb") as file:
        header = file.read(20)
    return header[:5] == b"\x7fELF\x02" and header[16:20] in (b"\x02\0\x3e\0", b"\x03\0\x3e\0")


def main(probe, *given):
    paths = {file.resolve() for path in map(Path, given)
             for file in (path.rglob("*.so*") if path.is_dir() else [path]) if file.is_file()}
    paths = sorted(filter(is_x86_64, paths))
    if not paths:
        print("skipped: there is no such binary for x86-64")
        return SKIPPED
    with ProcessPoolExecutor() as pool:
        totals = [sum(column) for column in zip(*pool.map(compare, [probe] * len(paths), paths))]
    print("{} binaries: {} rows, of which {} differ; {} instructions, of which {} differ".format(
        len(paths), *totals))
    # Some libraries have data among their code, which is no instruction to either.
    return int(not totals[0] or totals[1] > 0 or totals[3] > totals[2] / 10000)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
