"""Reads docs/perf-compatibility.md, and the flags that a program's help lists."""

import re
import subprocess
from functools import cache

from harness import PLUMB, TESTS

DIFFERS, MISSING, OWN = "Differs", "Missing", "plumb's own"
GLOBAL = "Global options"


def parse_section(text):
    """The names in the first cells of each table, by its title, and in the list of plumb's own."""
    own = re.search(rf"^{OWN}:(.*(?:\n.+)*)", text, re.M)
    names = {DIFFERS: [], MISSING: [], OWN: re.findall(r"`(.+?)`", own[1]) if own else []}
    for status, rows in re.findall(r"^\| (Differs|Missing) \|.*\n.*((?:\n\|.*)+)", text, re.M):
        for cell, reason in re.findall(r"^\| (.*?) \| (.*) \|$", rows, re.M):
            assert reason
            names[status] += re.findall(r"`(.+?)`", cell)
    return names


_parts = re.split(r"^#{2,} (.+)", (TESTS.parent / "docs/perf-compatibility.md").read_text(),
                  flags=re.M)
PAGE = {title: parse_section(text) for title, text in zip(_parts[1::2], _parts[2::2])}
OF_VALUES = [title for title in PAGE if " --" in title]
OF_FLAGS = [title for title in PAGE if title != "Commands" and title not in OF_VALUES]


def listed(title, *statuses):
    return {name for status in statuses for name in PAGE[title][status]}


def words_of(title):
    return [] if title == GLOBAL else title.split()


def said(*command):
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, timeout=120).stdout


def parse_flags(text):
    """Each flag's letter or None, by its long name or else by that letter."""
    found = re.findall(r"^ {2,8}(?=-)(-\w\b)?(?:, )?(--[\w-]+)?", text, re.M)
    return {name or letter: letter or None for letter, name in found if name or letter}


@cache
def plumb_flags(title):
    flags = parse_flags(said(PLUMB, *words_of(title), "--help"))
    return {"--help": "-h", **flags} if title == GLOBAL else flags


def plumb_commands():
    return set(said(PLUMB, "--list-cmds").split())


def plumb_takes(*words):
    """It then only prints its help. A flag may eat one --help as its value."""
    return not said(PLUMB, *words, "--help", "--help").startswith("plumb: ")
