"""flamegraph's page in Chromium, and its picture."""

import os
from xml.etree import ElementTree

import pytest
from chromium import chromium
from harness import needs_bpf, plumb
from synthetic import FIRST_ID, USER_PART
from named_functions import SYMFS, NamedFunctions
from bare_samples import LOST

MARKUP = "</script><img src=x onerror=alert(1)><!--&amp;"
THREAD = "<b>\"'&</option>"
DOWN, RIGHT, ENTER, ESCAPE = "\ue015", "\ue014", "\ue007", "\ue00c"


@pytest.fixture(scope="module")
def driver():
    with chromium() as driver:
        yield driver


class Page:
    def __init__(self, driver, *flags):
        plumb("flamegraph", *SYMFS, *flags)
        self.driver = driver
        driver.get(f"file://{os.getcwd()}/flamegraph.html")

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def text(self, selector="#detail"):
        assert not [line for line in self.driver.get_log("browser") if line["level"] == "SEVERE"]
        return self.find(selector).get_attribute("textContent")

    def rows(self, selector):
        return [[cell.text for cell in row.find_elements("css selector", "td")][:-1]
                for row in self.driver.find_elements("css selector", f"{selector} tbody tr")]

    def actions(self):
        from selenium.webdriver import ActionChains
        return ActionChains(self.driver, duration=0)

    def press(self, keys):
        self.actions().send_keys(keys).perform()
        return self

    def choose(self, selector, index):
        self.driver.find_elements("css selector", f"{selector} option")[index].click()

    def colour_at(self, depth, share):
        return self.driver.execute_script(
            "const canvas = document.getElementById('graph');"
            "return [...canvas.getContext('2d').getImageData("
            "canvas.width * arguments[1], 10 + 19 * arguments[0], 1, 1).data]", depth, share)


@pytest.fixture
def functions():
    return (NamedFunctions(["cpu-clock", "page-faults"]).name_thread(42, THREAD)
            .add(50, "parse", "parse", "load", "main").add(30, "parse", "verify", "main")
            .add(20, MARKUP, "main", tid=42).add(5, "touch", "main", event=1).save())


def test_the_keyboard_zooms_and_inverts_and_markup_stays_text(driver, functions):
    page = Page(driver, "--title", MARKUP)
    assert page.text() == "all · 100.00% · 100 µs · 100 samples"
    assert page.press(DOWN * 3).text().startswith("load · 50.00%")
    assert page.press(RIGHT + ENTER + DOWN).text().startswith("parse · 30.00%")
    assert page.colour_at(4, 0.1)[3] == page.colour_at(4, 0.9)[3] == 255
    assert page.press(ESCAPE).colour_at(4, 0.1)[3] == 0
    assert page.press("2" + DOWN).text().startswith("parse · 80.00%")
    assert page.press(RIGHT).text().startswith(f"{MARKUP} · 20.00%")
    assert page.press("f").text("#neighbours h2") == f"Callers of {MARKUP}"
    assert driver.title == page.text("h1") == MARKUP and THREAD in page.text("#thread")
    assert not driver.find_elements("css selector", "img, option b")
    assert not driver.execute_script("return performance.getEntriesByType('resource')")


def test_the_pointer(driver, functions):
    page = Page(driver)
    graph = page.find("#graph")
    page.actions().move_to_element_with_offset(graph, 0, 8 + 3.5 * 19 - graph.size["height"] // 2
                                               ).perform()
    assert page.text("#tip").startswith("load\n50.00%")
    page.actions().click().perform()
    assert page.press("r").text().startswith("load")
    strip = page.find("#strip")
    page.actions().move_to_element_with_offset(strip, -strip.size["width"] // 2 + 3, 0) \
        .click_and_hold().move_to_element_with_offset(strip, -100, 0).release().perform()
    assert page.press("3").rows("#rows")[0] == ["100.00%", "100.00%", "parse"]
    assert "verify" not in page.text("#rows") and "verify" in page.press(ESCAPE).text("#rows")


def test_search_threads_events_and_the_table(driver, functions):
    page = Page(driver)
    assert page.press("/parse").text("#matched") == "80.00% matched"  # recursion counts once
    assert page.press("|<img").text("#matched") == "100.00% matched"
    assert page.press(ESCAPE + "3").rows("#rows")[:2] == [
        ["80.00%", "80.00%", "parse"], ["20.00%", "20.00%", MARKUP]]
    assert sorted(page.rows("#neighbours")) == [
        ["30.00%", "verify"], ["50.00%", "load"], ["50.00%", "parse"], ["50.00%", "parse"]]
    page.find("th.function button").click()
    assert [row[2] for row in page.rows("#rows")][1:4] == ["_start", "load", "main"]
    page.choose("#thread", 2)
    assert page.rows("#rows")[0] == ["100.00%", "100.00%", MARKUP]
    page.choose("#event", 1)
    assert "touch" in page.text("#rows") and "parse" not in page.text("#rows")


def test_kinds_themes_findings_and_depth(driver):
    functions = NamedFunctions().add(10, *["deep"] * 1023)
    functions.recording.sample(1, period=10000, chain=[USER_PART, 1])
    functions.recording.add_timed(LOST, functions.recording.words([FIRST_ID, 9]))
    functions.save()
    page = Page(driver)
    cut, generated = page.colour_at(1, 0.25), page.colour_at(1, 0.75)
    assert cut[0] == cut[1] == cut[2] and generated[2] > generated[1]
    assert page.text("#legend") == "userkernelinlinedJIToff-CPUcutPythonJavaJavaScript"
    assert "lost" in page.text("#findings summary")
    assert page.press("t").colour_at(1, 0.75) != generated
    assert page.press(DOWN + RIGHT + DOWN * 40).text().startswith("deep")
    assert page.find("#extent").size["height"] > 1024 * 19


def test_a_diff(driver):
    before = NamedFunctions().add(80, "faster").add(20, "slower").save("base")
    before.next_run().add(40, "faster").add(60, "slower").save()
    page = Page(driver, "--diff", "base")
    blue, red = page.colour_at(2, 0.2), page.colour_at(2, 0.8)
    assert blue[2] > blue[0] and red[0] > red[2]
    assert "slower · 60.00% · 60 µs · was 20.00% (+40.00)" in page.press(DOWN * 2).text()
    page.choose("#side", 1)
    assert page.colour_at(2, 0.7) == blue


def test_the_picture(functions):
    plumb("flamegraph", *SYMFS, "-o", "flame.SVG")
    boxes = {box[0].text: box[1].attrib
             for box in ElementTree.parse("flame.SVG").iterfind("{*}g")}
    assert len(boxes) == 7 and f"{MARKUP} (20.00%)" in boxes
    load, main = boxes["load (50.00%)"], boxes["main (100.00%)"]
    assert float(load["width"]) == pytest.approx(float(main["width"]) / 2, abs=1)
    assert float(load["y"]) < float(main["y"])
    assert "no samples that pass" in plumb("flamegraph", "--pid", 1, status=1).stderr


def test_a_picture_compares_no_two_events():
    functions = NamedFunctions(["cpu-clock", "page-faults"])
    functions = functions.add(5, "work", event=1).save("base.data")
    functions.add(5, "work").save()
    said = plumb("flamegraph", "--diff", "base.data", "-o", "a.svg", *SYMFS, status=1).stderr
    assert "no event in common" in said


@needs_bpf
def test_the_timeline_has_a_lane_for_each_process(driver):
    plumb("record", "--wakers", "--command-lines", "sh", "-c", "sleep 0.2; : '</script><img>'")
    page = Page(driver, "--wall").press("4")
    assert page.find("#lanes").is_displayed()
    canvas, details = page.find("#lanes-canvas"), set()
    for y in range(4, min(canvas.size["height"], 120), 8):
        page.actions().move_to_element_with_offset(
            canvas, 0, y - canvas.size["height"] // 2).perform()
        details.add(page.text())
    assert any("sleep 0.2" in text and "sleep in" in text for text in details), details
    assert any("</script><img>" in text and "child in" in text for text in details), details
