"""The page's tests again, in Firefox."""

from pathlib import Path

import pytest
from browsers import firefox
from harness import PLUMB
from test_page import *  # noqa: F401,F403


@pytest.fixture(scope="module")
def driver():
    geckodriver = Path(PLUMB).resolve().parent / "peers/gecko/bin/geckodriver"
    if not geckodriver.exists():
        pytest.skip("geckodriver is absent: it comes from conda-forge, by micromamba")
    with firefox(geckodriver) as driver:
        yield driver
