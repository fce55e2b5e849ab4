"""Holds docs/perf-compatibility.md against the newest perf."""

import re

import pytest
from compatibility import (
    GLOBAL, MISSING, OF_FLAGS, OWN, listed, parse_flags, plumb_commands, plumb_flags, plumb_takes,
    said, words_of,
)

# The page needs no section for a command that has all of perf's flags, and no others.
TITLES = [*OF_FLAGS, "evlist", "buildid-list", "config", "kallsyms"]


def perf_flags(perf, title):
    if title == "archive":  # a script
        return dict.fromkeys(["--all", "--unpack", "--exclude-buildids"])
    # This has the flags that the help hides, and the help has the letters.
    flags = dict.fromkeys(re.findall(r"(?<!\S)--\S+", said(perf, *words_of(title), "--list-opts")))
    if title == GLOBAL:
        return {**flags, "--help": "-h", "--paginate": "-p", "--version": "-v"}
    return {**flags, **parse_flags(said(perf, *words_of(title), "-h"))}


def on_page(title, status):
    return listed(title, status) if title in OF_FLAGS else set()


def test_the_commands(perf):
    theirs, ours = set(said(perf, "--list-cmds").split()) - {"help"}, plumb_commands()
    assert (theirs - ours, ours - theirs) == (listed("Commands", MISSING), listed("Commands", OWN))


@pytest.mark.parametrize("title", TITLES)
def test_the_page_has_each_flag_that_only_one_of_them_has(perf, title):
    theirs, ours = set(perf_flags(perf, title)), set(plumb_flags(title))
    lacking = {flag for flag in theirs - ours if not plumb_takes(*words_of(title), flag)}
    assert lacking == on_page(title, MISSING)
    assert {flag for flag in ours - theirs
            if flag.replace("--no-", "--") not in theirs} == on_page(title, OWN)


@pytest.mark.parametrize("title, pattern", [
    ("report --sort", r"(?s)sort by key\(s\):(.*?)\n +-"),
    ("script --fields", r"Fields: (\S+)"),
])
def test_the_page_has_the_values_that_plumb_lacks(perf, title, pattern):
    values = re.findall(r"[\w-]+", re.search(pattern, said(perf, words_of(title)[0], "-h"))[1])
    assert listed(title, MISSING) == {value for value in values
                                      if not plumb_takes(*words_of(title), value)}


@pytest.mark.parametrize("title", TITLES)
def test_letters_are_perfs(perf, title):
    ours = plumb_flags(title)
    meanings = {letter: name for name, letter in ours.items() if letter}
    assert not {name: letter for name, letter in perf_flags(perf, title).items() if letter
                and (meanings.get(letter, name) != name or ours.get(name, letter) != letter)}
