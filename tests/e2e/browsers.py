"""Debian's Chromium and Firefox, without a screen."""

import os
import shutil
from contextlib import contextmanager

import pytest
from harness import need


@contextmanager
def chromium():
    need("chromium", "chromedriver")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    for flag in ("--headless=new", "--disable-gpu", "--disable-dev-shm-usage",
                 "--disable-background-networking", "--window-size=1200,800"):
        options.add_argument(flag)
    if os.geteuid() == 0:  # as which it does not start otherwise
        options.add_argument("--no-sandbox")
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    driver = webdriver.Chrome(service=service, options=options)
    try:
        yield driver
    finally:
        driver.quit()


@contextmanager
def firefox(geckodriver):
    need("firefox-esr")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    for flag in ("--headless", "--width=1200", "--height=800"):
        options.add_argument(flag)
    options.set_preference("network.proxy.type", 0)
    service = webdriver.firefox.service.Service(str(geckodriver), log_path=os.devnull)
    driver = webdriver.Firefox(service=service, options=options)
    try:
        yield driver
    finally:
        driver.quit()
