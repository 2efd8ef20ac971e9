# SPDX-License-Identifier: MIT
"""The page and the flame graphs in Chromium, with names and source that try to be markup."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from support.profiling import one_profile

NAME = "</title></svg></script><img/src=x/onerror=document.title=1>&amp;]]>'"
COMMENT = "</td></script><script>document.title = 2</script><!-- \"&lt;"
FILE = "<b onmouseover=\"document.title=3\">&'.c"
SOURCE = f"""__attribute__((noipa)) static void hostile(int rounds)
{{
\tfor (volatile int i = 0; i < rounds; i++); // {COMMENT}
}}
__attribute__((noipa)) static void harmless(void)
{{
\tfor (volatile int i = 0; i < 300000; i++); // heaviest
}}
int main(int argc, char **argv)
{{
\thostile(100000 * argc);
\tharmless();
}}
"""


@one_profile("pages")
def record_pages(place):
    (place.path / FILE).write_text(SOURCE)
    place.run("gcc", "-O1", "-g", FILE, "-o", "plain", check=True)
    place.run("objcopy", f"--redefine-sym=hostile={NAME}", "plain", "<i>&", check=True)
    for arguments in [], ["twice"]:
        place.vpmu("record", "--exact", "-e", "instructions:u", "--", "./<i>&", *arguments)
    place.vpmu("report", "--html", "page.html", "--flamegraph", "graph.svg")
    place.vpmu("diff", "--flamegraph", "changes.svg")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 "host-resolver-rules=MAP * ~NOTFOUND", "window-size=1400,900",
                 f"user-data-dir={tmp_path_factory.mktemp('chromium')}",
                 *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.ignore_local_proxy_environment_variables()
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture
def show(browser, pages):
    """Opens a file. Whatever the test does then, nothing foreign may have run or been fetched."""
    yield lambda name: browser.get((pages.path / name).as_uri())
    assert browser.title not in ("1", "2", "3")
    assert not browser.find_elements(By.CSS_SELECTOR, "img, b, i")
    assert len(browser.find_elements(By.CSS_SELECTOR, "script")) == 1
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.get_log("browser") == []


def box(browser, name):
    return browser.execute_script("return Array.from(document.querySelectorAll('g'))"
                                  ".find(box => box.dataset.name === arguments[0])", name)


def width_of(browser, name):
    return box(browser, name).find_element(By.CSS_SELECTOR, "rect").rect["width"]


def chosen(browser):
    """What the annotation, the table and the flame graph each show as chosen, once they agree."""
    browser.execute_async_script("setTimeout(arguments[0], 0)")
    [section] = browser.find_elements(By.CSS_SELECTOR, "section:not([hidden])")
    name = section.find_element(By.CSS_SELECTOR, "h2").text
    assert browser.find_element(By.CSS_SELECTOR, "tr.chosen a").get_attribute("title") == name
    assert browser.find_element(By.CSS_SELECTOR, "g.chosen").get_attribute("data-name") == name
    return name, section


@pytest.mark.parametrize("name", ["graph.svg", "changes.svg", "page.html"])
def test_a_flame_graph_zooms_and_searches(show, browser, name):
    show(name)
    assert width_of(browser, NAME) / width_of(browser, "harmless") == pytest.approx(2 / 3, abs=0.01)
    box(browser, NAME).click()
    assert width_of(browser, NAME) == pytest.approx(width_of(browser, "all"))
    assert box(browser, NAME).find_element(By.CSS_SELECTOR, "text").text == NAME
    assert not box(browser, "harmless").is_displayed()
    box(browser, "all").click()
    ActionChains(browser).click(browser.find_element(By.CSS_SELECTOR, "input")).send_keys(
        "<IMG").perform()
    assert browser.find_elements(By.CSS_SELECTOR, ".match") == [box(browser, NAME)]


def test_the_flame_graph_the_table_and_the_source_lead_to_each_other(show, browser):
    show("page.html")
    name, section = chosen(browser)
    assert name == "harmless" and "// heaviest" in section.text

    box(browser, NAME).click()
    name, section = chosen(browser)
    assert name == NAME and COMMENT in section.text and FILE in section.text

    section.find_element(By.CSS_SELECTOR, ".callers a").click()
    name, section = chosen(browser)
    assert name == "main" and "hostile(100000 * argc);" in section.text
    browser.back()
    assert chosen(browser)[0] == NAME

    box(browser, "all").click()
    browser.find_element(By.ID, "search").send_keys("harml")
    [row] = browser.find_elements(By.CSS_SELECTOR, "#functions tr[id]:not([hidden])")
    row.click()
    name, section = chosen(browser)
    section.find_element(By.CSS_SELECTOR, ".zoom").click()
    assert name == "harmless"
    assert width_of(browser, "harmless") == pytest.approx(width_of(browser, "all"))
