"""flamegraph's page in Chromium. tests/peers runs these in Firefox too."""

import os
import re
import time

import pytest
from browsers import chromium
from harness import WORKLOADS, build, needs_bpf, plumb, record, running
from synthetic import FIRST_ID, PID, USER_PART, Recording
from named_functions import SYMFS, NamedFunctions
from bare_samples import LOST

MARKUP = "</script><img src=x onerror=alert(1)><!--&amp;"
THREAD = "<b>\"'&</option>"
DOWN, RIGHT, ENTER, ESCAPE, LEFT = "\ue015", "\ue014", "\ue007", "\ue00c", "\ue012"
LONG = "engine::" + "very_long_name_" * 20


@pytest.fixture(scope="module")
def driver():
    with chromium() as driver:
        yield driver


class Page:
    def __init__(self, driver, *flags, symfs=SYMFS):
        plumb("flamegraph", *symfs, *flags)
        self.driver = driver
        self.open(f"file://{os.getcwd()}/flamegraph.html")

    def open(self, address):
        self.driver.get("about:blank")
        self.driver.get(address)
        self.run("addEventListener('error', (event) => { window.failure = event.message })")

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def text(self, selector="#detail"):
        assert not self.run("return window.failure")
        return self.find(selector).get_attribute("textContent")

    def rows(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((row) =>"
                        " [...row.querySelectorAll('td:not(.binary)')].map((cell) =>"
                        " cell.textContent))", f"{selector} tbody tr")

    def options(self, selector):
        return self.run("return [...arguments[0].options].map((option) => option.label)",
                        self.find(selector))

    def point_at(self, depth, share):
        graph = self.find("#graph")
        return self.actions().move_to_element_with_offset(
            graph, int(graph.size["width"] * (share - 0.5)),
            int(8 + 19 * (depth + 0.5) - graph.size["height"] / 2))

    def is_in_sight(self, selector):
        return self.run("const box = arguments[0].getBoundingClientRect();"
                        "return box.width > 0 && box.right <= innerWidth"
                        " && arguments[0].scrollWidth <= Math.ceil(box.width)", self.find(selector))

    def wait_for(self, text):
        deadline = time.monotonic() + 30
        while not self.text().startswith(text):
            assert time.monotonic() < deadline, self.text()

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
    assert page.press("0").colour_at(4, 0.1)[3] == 0
    assert page.press("2" + DOWN).text().startswith("parse · 80.00%")
    assert page.press(RIGHT).text().startswith(f"{MARKUP} · 20.00%")
    assert page.press("f").text("#neighbours h2") == f"Callers of {MARKUP}"
    assert driver.title == page.text("h1") == MARKUP and THREAD in page.text("#thread")
    assert not driver.find_elements("css selector", "img, option b")
    assert not driver.execute_script("return performance.getEntriesByType('resource')")


def test_the_pointer(driver, functions):
    page = Page(driver)
    page.point_at(3, 0.5).perform()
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
    assert page.press("/parse").text("#matched") == "80.00% matched · 1 function"
    assert page.press("|<img").text("#matched") == "100.00% matched · 2 functions"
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
    assert page.text("#legend") == "userJITcut"
    assert "lost" in page.text("#findings summary")
    assert page.press("t").colour_at(1, 0.75) != generated
    assert page.press("u" + DOWN + RIGHT + DOWN * 40).text().startswith("deep")
    assert page.find("#extent").size["height"] > 1024 * 19


def test_a_diff(driver):
    before = NamedFunctions().add(80, "faster").add(20, "slower").save("base")
    before.next_run().add(40, "faster").add(60, "slower").save()
    page = Page(driver, "--diff", "base")
    blue, red = page.colour_at(2, 0.2), page.colour_at(2, 0.8)
    assert blue[2] > blue[0] and red[0] > red[2]
    assert "slower · 60.00% · was 20.00% · 20 µs → 60 µs" in page.press(DOWN * 2).text()
    page.choose("#widths", 1)
    assert page.colour_at(2, 0.7) == blue


@needs_bpf
def test_the_timeline_has_a_lane_for_each_process(driver):
    plumb("record", "--wakers", "--command-lines", "sh", "-c", "sleep 0.2; : '</script><img>'")
    page = Page(driver, "--wall").press("4")
    assert page.find("#lanes").is_displayed()
    canvas, details = page.find("#lanes-canvas"), set()
    for y in range(4, min(int(canvas.size["height"]), 120), 8):
        page.actions().move_to_element_with_offset(
            canvas, 0, y - canvas.size["height"] // 2).perform()
        details.add(page.text())
    assert any("sleep 0.2" in text and "sleep in" in text for text in details), details
    assert any("</script><img>" in text and "child in" in text for text in details), details


def test_a_diff_of_a_run_that_is_slower_throughout(driver):
    before = NamedFunctions().add(700, "a").add(300, "b").save("base")
    before.next_run().add(1700, "a").add(429, "b").save()
    page = Page(driver, "--diff", "base")
    for depth, share in ((0, 0.5), (2, 0.3), (2, 0.95)):
        red, _, blue, _ = page.colour_at(depth, share)
        assert red > blue + 40
    assert page.text("#notes") == "From base to perf.data: 1 ms → 2.13 ms (+112.9%)"
    assert "300 µs → 429 µs (+43.0%)" in page.press(DOWN * 2 + RIGHT).text()
    page.choose("#colours", 1)
    assert page.colour_at(2, 0.95)[2] > page.colour_at(2, 0.95)[0]


def test_the_callers_of_what_only_the_base_has(driver):
    before = NamedFunctions().add(40, "old", "load", "main").add(60, "load", "main").save("base")
    before.next_run().add(60, "load", "main").save()
    page = Page(driver, "--diff", "base").press("3/old" + ENTER)
    assert page.rows("#neighbours") == [["40 µs", "0 ns", "gone", "load"]]


def test_the_address_has_the_view_and_back_undoes_a_step(driver, functions):
    def view():
        return [page.text(), page.text("#range"), page.text("#matched"), page.colour_at(4, 0.9),
                *(page.find(name).get_property("value") for name in ("#thread", "#search"))]

    page = Page(driver)
    page.choose("#thread", 1)
    whole = view()
    ranged = page.press("r" + RIGHT).text() and view()
    zoomed = page.press("1" + DOWN * 3 + ENTER).text() and view()
    sought = page.press("/load").text() and view()
    assert len({str(each) for each in (whole, ranged, zoomed, sought)}) == 4
    for step, expected in ((driver.back, zoomed), (driver.back, ranged), (driver.back, whole),
                           (driver.forward, ranged), (driver.forward, zoomed),
                           (driver.forward, sought), (driver.refresh, sought)):
        step()
        page.wait_for(expected[0])
        assert view() == expected
    page.open(driver.current_url)
    assert view() == sought
    page.open(driver.current_url.split("#")[0] + "#view=x&flame=9.x&range=7e9&thread=0&function=99")
    assert page.text().startswith("all")


def test_a_function_s_lines(driver):
    record(build("deep.c"), 3, 0.05)
    page = Page(driver, symfs=[]).press("3/burn_left" + ENTER)
    source = (WORKLOADS / "deep.c").read_text().splitlines()
    lines = [row for row in page.rows("#neighbours") if row[-1].startswith("deep.c:")]
    # Some CPUs take every interrupt at one instruction of the loop.
    shown = {source[int(row[-1].split(":")[1]) - 1].strip() for row in lines}
    assert shown & {"for (unsigned i = 0; i < rounds; i++)", "sink += 1;"}
    assert sum(float(row[0][:-1]) for row in lines) == pytest.approx(
        float(page.rows("#rows")[0][0][:-1]), abs=0.1)
    calls = page.press("/descend" + ENTER).rows("#neighbours")[:2]
    assert {source[int(row[-1].split(":")[1]) - 1].strip() for row in calls} == {
        "descend(depth - 1);", "leaf();"}


def test_long_names_and_a_narrow_window(driver):
    template = f"std::vector<std::pair<{LONG}, int>>::push_back"
    NamedFunctions().add(6, "leaf", template).add(4, "leaf", LONG).save()
    page = Page(driver).press("3")
    names = [row[1] for row in page.rows("#neighbours")]
    assert names[0] == "std::vector<std::pair<…>>::push_back" and "very_long_name" in names[1]
    assert page.is_in_sight("#neighbours button")
    assert "leaf" not in page.press("1" + DOWN * 2 + RIGHT + LEFT).text()
    assert page.is_in_sight(".figures") and "40.00%" in page.text(".figures")
    driver.set_window_size(640, 800)
    try:
        page.press("3")
        for pane in ("#rows", "#neighbours"):
            assert page.find(f"{pane} td[title]").size["width"] > 300
    finally:
        driver.set_window_size(1200, 800)


def test_processes_and_a_renamed_thread(driver):
    functions = NamedFunctions().add(10, "a").name_thread(42, "young").add(10, "b", tid=42)
    functions.name_thread(42, "worker").add(30, "b", tid=42)
    functions.name_thread(50, "other", pid=50).add(50, "c", tid=50, pid=50).save()
    page = Page(driver)
    assert [label.strip() for label in page.options("#thread")] == [
        "All processes", "functions (41) · 50.0%", "young → worker (42) · 40.0%",
        "functions (41) · 10.0%", "other (50) · 50.0%"]
    for index, count in ((1, 50), (2, 40), (3, 10)):
        page.choose("#thread", index)
        assert page.text().endswith(f" {count} samples")


def test_searching_for_names_with_signs_in_them(driver):
    (NamedFunctions().add(30, "ns::parse", "main").add(20, "ns::parse", "load", "main")
     .add(25, "reparse", "main").add(25, "operator+", "main").save())
    page = Page(driver)
    for text in ("operator|", "nothing|"):
        assert page.press("/" + text).text("#matched") == "no such name"
        page.press(ESCAPE)
    assert page.press("/parse(int)").text("#matched") == "50.00% matched · 1 function"
    assert page.press(ENTER).text().startswith("ns::parse · 30.00%")
    assert page.press("n").text().startswith("ns::parse · 20.00%")
    assert page.text("#matched").endswith("frame 2 of 2")
    assert page.press("2n").text().startswith("ns::parse · 50.00%")
    page.press("1").point_at(3, 0.1).click().perform()
    assert page.press("f").text("#neighbours h2") == "Callers of load"


@pytest.mark.parametrize("cycle", [["descend"], ["visit", "accept", "walk"]])
def test_recursion_is_folded(driver, cycle):
    NamedFunctions().add(10, "leaf", *cycle * (1500 // len(cycle)), "main").save()
    page = Page(driver)
    assert f"recursion ×{1500 // len(cycle)} " in page.press(DOWN * 3).text()
    assert page.press(DOWN * len(cycle)).text().startswith("leaf · 100.00%")
    assert page.find("#extent").size["height"] <= page.find("#scroller").size["height"] + 1


def test_the_zoom_is_kept_and_left_by_steps(driver, functions):
    page = Page(driver).press(DOWN * 3 + RIGHT + DOWN + ENTER)
    assert page.press("2").text().startswith("all")
    assert page.press("1").text().startswith("parse · 30.00%")
    assert page.press(ESCAPE).text().startswith("verify")
    assert page.press(ESCAPE).text().startswith("main")


def test_a_filtered_page_says_so(driver, functions):
    page = Page(driver, "--pid", PID, "--time", "0,5000")
    assert "Filtered by --pid 41 --time 0,5000" in page.text("#notes")
    assert page.options("#thread")[0] == "All threads (filtered)"


def test_a_range_gives_report_s_flag(driver, functions):
    page = Page(driver).press("r" + RIGHT * 10)
    report = plumb("report", *SYMFS, "-n", "--no-children", *page.text("#range code").split())
    count = re.search(r"# Samples: (\d+)", report.stdout)[1]
    assert page.text().endswith(f" {count} samples") and int(count)


@needs_bpf
def test_a_running_process_that_waits(driver):
    with running("sleep", 60) as sleeper:
        plumb("record", "--off-cpu", "-p", sleeper.pid, "--", "timeout", 9, "sleep", 0.3)
        sleeper.kill()
    page = Page(driver, symfs=[])
    assert page.text("h1") == f"sleep ({sleeper.pid})"
    assert page.find("#event").get_property("value") == "wall-clock"
    assert re.match(r"all · 100.00% · (\d{3} ms|[\d.]+ s)", page.text())


def test_the_keyboard_keeps_the_focus(driver, functions):
    def focus():
        return page.run("return document.activeElement.closest('[id]').id")

    page = Page(driver)
    page.run("arguments[0].focus()", page.find("#thread"))
    assert page.press(DOWN).text().endswith(" 80 samples") and focus() == "thread"
    assert page.press(ESCAPE) and focus() == "graph"
    page.run("arguments[0].focus()", page.find("#thread"))
    assert page.press("3") and focus() == "rows"
    page.run("arguments[0].focus()", page.find("#neighbours button"))
    assert page.press(ENTER + ENTER).text("#neighbours h2") != "Callers of parse"
    assert focus() == "neighbours"


def test_small_frames_leave_a_marked_block(driver):
    functions = NamedFunctions().add(1000, "large")
    for index in range(2000):
        functions.add(1, f"small_{index}")
    functions.recording.sample(1, period=1000, chain=[USER_PART, 1])
    functions.save()
    page = Page(driver)
    assert page.colour_at(2, 0.7)[3] == 255
    assert page.press(DOWN * 2 + RIGHT).text().startswith("2,000 small frames · 66.6")
    assert not page.find("#findings").is_displayed()  # for the one odd sample


def test_a_recording_without_stacks(driver):
    recording = Recording()
    recording.event("cpu-clock", kind=1)
    recording.sample(0x1000)
    recording.write()
    assert "Record with -g" in Page(driver).text("#notes")
