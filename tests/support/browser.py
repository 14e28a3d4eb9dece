"""Opens pages in headless Chromium.

    def test_page(open_page, clawback):
        page = open_page(clawback.some_visualizer(...).visualization)  # or a folder
        assert "fell" in page.text(".answer")
        assert page.search("scores", "gut")[0]["Habitat"] == "gut"

When the test ends, it fails if the page logged an error, asked for anything outside its folder,
or has an image that did not load.
"""

import json
import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=1280,900",
]
READ_ROWS = """
const text = (cell) => (cell.querySelector("code") ?? cell).textContent;
return [...arguments[0].querySelectorAll("tr")].map((row) => [...row.cells].map(text));
"""


class Page:
    def __init__(self, driver, folder):
        self.driver = driver
        self.folder = folder
        for kind in ("browser", "performance"):
            driver.get_log(kind)
        driver.get((folder / "index.html").as_uri())

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def find_all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector="body"):
        return self.find(selector).text

    def rows(self, table):
        """The rows that a table now shows, as dictionaries by heading."""
        headings, *rows = self.driver.execute_script(READ_ROWS, self.find(f"#{table}"))
        return [dict(zip(headings, row)) for row in rows]

    def search(self, table, words):
        box = self.find(f"#{table} input")
        box.send_keys(Keys.BACKSPACE * len(box.get_property("value")), words)
        return self.rows(table)

    def sort(self, table, heading):
        next(b for b in self.find_all(f"#{table} th button") if b.text == heading).click()
        return self.rows(table)

    def choose(self, table, value, menu=0):
        Select(self.find_all(f"#{table} select")[menu]).select_by_visible_text(value)
        return self.rows(table)

    def download(self, link):
        """Click a link, and give the file that the browser saves."""
        folder = Path(tempfile.mkdtemp(dir=self.folder.parent))
        behaviour = {"behavior": "allow", "downloadPath": str(folder)}
        self.driver.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
        self.find(link).click()

        def saved(_):
            files = list(folder.iterdir())
            return len(files) == 1 and files[0].suffix in (".tsv", ".svg") and files[0]

        return WebDriverWait(self.driver, 20, poll_frequency=0.02).until(saved)

    @contextmanager
    def window(self, width, height=900):
        self.driver.set_window_size(width, height)
        try:
            yield
        finally:
            self.driver.set_window_size(1280, 900)

    def screenshot(self, path, width=1280):
        """Save the whole page as a PNG file."""
        with self.window(width):
            height = self.driver.execute_script("return document.documentElement.scrollHeight")
            self.driver.set_window_size(width, height + 200)
            self.driver.save_screenshot(str(path))

    def console_errors(self):
        """Those logged since the last call."""
        return [e["message"] for e in self.driver.get_log("browser") if e["level"] == "SEVERE"]

    def remote_requests(self):
        """Addresses outside the page's folder that it has asked for since the last call."""
        events = (json.loads(e["message"])["message"] for e in self.driver.get_log("performance"))
        requests = (e["params"] for e in events if e["method"] == "Network.requestWillBeSent")
        own = self.folder.as_uri()
        asked = (r["request"]["url"] for r in requests if r["documentURL"].startswith(own))
        return [url for url in asked if not url.startswith((own, "data:", "blob:"))]

    def broken_images(self):
        images = self.find_all("img")
        return [i.get_attribute("src") for i in images if not i.get_property("naturalWidth")]


def start_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    chromium = next(filter(None, map(shutil.which, names)), None)
    chromedriver = shutil.which("chromedriver")
    if not (chromium and chromedriver):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in FLAGS:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    # Given the driver's path, Selenium does not look for one to download.
    return webdriver.Chrome(options, webdriver.ChromeService(chromedriver))


@pytest.fixture(scope="session")
def chromium():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def open_page(chromium, tmp_path):
    opened = []

    def check_last():
        for page in opened[-1:]:
            assert page.console_errors() == []
            assert page.remote_requests() == []
            assert page.broken_images() == []

    def open_page(source):
        check_last()
        if hasattr(source, "export_data"):
            folder = tempfile.mkdtemp(dir=tmp_path)
            source.export_data(folder)
            source = folder
        opened.append(Page(chromium, Path(source).resolve()))
        return opened[-1]

    yield open_page
    check_last()
