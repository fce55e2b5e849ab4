"""Holds docs/perf-compatibility.md against plumb. tests/peers holds it against perf."""

import pytest
from compatibility import (
    DIFFERS, MISSING, OF_FLAGS, OF_VALUES, OWN, PAGE, listed, plumb_commands, plumb_flags,
    plumb_takes, said, words_of,
)
from harness import PLUMB


@pytest.mark.parametrize("title", PAGE)
def test_a_section_lists_each_name_once(title):
    names = [name for names in PAGE[title].values() for name in names]
    assert names and len(names) == len(set(names))


def test_the_commands():
    assert listed("Commands", OWN) <= plumb_commands()
    for name in listed("Commands", MISSING):
        assert "is not in plumb, only in perf\n  " in said(PLUMB, name)


@pytest.mark.parametrize("title", OF_FLAGS)
def test_listed_flags_exist(title):
    assert listed(title, DIFFERS, OWN) <= set(plumb_flags(title))


@pytest.mark.parametrize("title", OF_VALUES)
def test_listed_values_are_taken(title):
    assert not [value for value in listed(title, DIFFERS, OWN)
                if not plumb_takes(*words_of(title), value)]


@pytest.mark.parametrize("title", OF_FLAGS + OF_VALUES)
def test_what_is_missing_is_refused_as_perfs_with_a_way_out(title):
    for name in listed(title, MISSING):
        message = said(PLUMB, *words_of(title), name)
        assert name in message and "is perf's, and plumb does not have it\n  " in message
