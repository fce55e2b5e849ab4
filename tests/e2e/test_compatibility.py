"""Holds docs/perf-compatibility.md against plumb, and against perf 6.1."""

import re
import subprocess
from functools import cache

import pytest

from harness import PLUMB, TESTS, need, plumb, run

WORKS, DIFFERS, MISSING, OWN = STATUSES = "Work", "Differs", "Missing", "plumb's own"
IN_PLUMB = WORKS, DIFFERS, OWN
IN_PERF = WORKS, DIFFERS, MISSING
GLOBAL = "Global options"
USAGE = 129


def parse_section(text):
    """The names under each status: from lists, from rows of a status, and from "Differs" tables."""
    names = {status: [] for status in STATUSES}
    for pattern in (r"^- \*\*(.+?):\*\*(.*(?:\n  .*)*)", r"^\| ([^`|]+) \| (`.*)"):
        for status, listed in re.findall(pattern, text, re.M):
            names[status] += re.findall(r"`(.+?)`", listed)
    for cell in re.findall(r"^\| (`[^|]+)\|", text, re.M):
        names[DIFFERS] += re.findall(r"`(.+?)`", cell)
    return names


def parse_page():
    parts = re.split(r"^#{2,} (.+)", (TESTS.parent / "docs/perf-compatibility.md").read_text(),
                     flags=re.M)
    return {title: parse_section(text) for title, text in zip(parts[1::2], parts[2::2])}


PAGE = parse_page()
OF_VALUES = [title for title in PAGE if " --" in title]
OF_FLAGS = [title for title in PAGE if title != "Commands" and title not in OF_VALUES]


def listed(title, *statuses):
    return {name for status in statuses for name in PAGE[title][status]}


def words_of(title):
    return [] if title == GLOBAL else title.split()


def outcome(*command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, timeout=120)
    return done.returncode, done.stdout


def is_refused(name, *words, status=USAGE):
    """If plumb takes the words, it only prints its help: a flag may eat one --help as its value."""
    found, message = outcome(PLUMB, *words, "--help", "--help")
    return found == status and bool(re.search(rf"[ ']{re.escape(name)}'? is unknown", message))


def parse_flags(text):
    """Each flag's letter or None, by its long name or else by that letter."""
    found = re.findall(r"^ {2,8}(?=-)(-\w\b)?(?:, )?(--[\w-]+)?", text, re.M)
    return {name or letter: letter or None for letter, name in found if name or letter}


@cache
def plumb_flags(title):
    flags = parse_flags(plumb(*words_of(title), "--help").stdout)
    return {"--help": "-h", **flags} if title == GLOBAL else flags


@cache
def perf_flags(title):
    if title == "archive":  # a script, which takes any word as a file's name
        return {}
    # This has the flags that the help hides, and the help has the letters.
    flags = dict.fromkeys(outcome("perf", *words_of(title), "--list-opts")[1].split())
    if title == GLOBAL:
        return {**flags, "--help": "-h", "--paginate": "-p", "--version": "-v"}
    return {**flags, **parse_flags(outcome("perf", title, "-h")[1])}


@pytest.fixture
def perf_6_1():
    need("perf")
    version = outcome("perf", "--version")[1].strip()
    if not re.match(r"perf version 6\.1\b", version):
        pytest.skip(f"the page is about perf 6.1, and `perf --version` says: {version}")


@pytest.mark.parametrize("title", PAGE)
def test_a_section_lists_each_name_once(title):
    names = [name for status in STATUSES for name in PAGE[title][status]]
    assert names
    assert not {name for name in names if names.count(name) > 1}


def test_each_shared_command_has_a_section():
    assert set(OF_FLAGS) == listed("Commands", WORKS) - {"help", "version"} | {GLOBAL}


def test_the_page_has_plumbs_commands():
    commands = set(re.findall(r"^  ([a-z][\w-]+)  ", plumb("help").stdout, re.M))
    assert plumb("version").stdout.startswith("plumb version")
    assert listed("Commands", *IN_PLUMB) == commands | {"help", "version"}


def test_missing_commands_are_refused_by_name():
    assert not {name for name in listed("Commands", MISSING)
                if not is_refused(name, name, status=1)}


@pytest.mark.parametrize("title", OF_FLAGS)
def test_the_page_has_plumbs_flags(title):
    assert listed(title, *IN_PLUMB) == set(plumb_flags(title))


@pytest.mark.parametrize("title", OF_FLAGS)
def test_missing_flags_are_refused_by_name(title):
    assert not {flag for flag in listed(title, MISSING)
                if not is_refused(flag, *words_of(title), flag)}


@pytest.mark.parametrize("title", OF_VALUES)
def test_values_are_taken_or_refused_by_name(title):
    for value in listed(title, *IN_PLUMB):
        plumb(*words_of(title), value, "--help")
    assert not {value for value in listed(title, MISSING)
                if not is_refused(value, *words_of(title), value)}


def test_the_page_has_perfs_commands(perf_6_1):
    commands = set(run("perf", "--list-cmds").stdout.split())
    assert commands <= listed("Commands", *IN_PERF)
    assert not commands & listed("Commands", OWN)


@pytest.mark.parametrize("title", OF_FLAGS)
def test_the_page_has_perfs_flags(perf_6_1, title):
    """A perf that was built without some library has fewer, so the page may have more."""
    assert set(perf_flags(title)) <= listed(title, *IN_PERF)


@pytest.mark.parametrize("title, pattern", [
    ("report --sort", r"(?s)sort by key\(s\):(.*?)\n +-"),
    ("script --fields", r"Fields: (\S+)"),
])
def test_the_page_has_perfs_values(perf_6_1, title, pattern):
    values = re.search(pattern, outcome("perf", words_of(title)[0], "-h")[1])[1]
    assert set(re.findall(r"[\w-]+", values)) <= listed(title, *IN_PERF)


@pytest.mark.parametrize("title", OF_FLAGS)
def test_a_letter_means_what_it_does_in_perf(perf_6_1, title):
    meanings = {letter: name for name, letter in plumb_flags(title).items() if letter}
    assert not {letter: (name, meanings[letter]) for name, letter in perf_flags(title).items()
                if meanings.get(letter, name) != name}


@pytest.mark.parametrize("title", OF_FLAGS)
def test_a_shared_flag_has_perfs_letter(perf_6_1, title):
    assert not {name: letter for name, letter in perf_flags(title).items()
                if letter and plumb_flags(title).get(name, letter) != letter}
