"""Read the HTML pages that pmbelm writes, as a parser and as a browser sees them."""

import os
import shutil
import subprocess
from collections import defaultdict
from html.parser import HTMLParser

import pytest


class Page(HTMLParser):
    """`tags` lists each tag's attributes, and `tables` each table's rows of text by its id."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.tables, self.text, self._cell = defaultdict(list), {}, "", False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags[tag].append(dict(attrs))
        if tag == "table":
            self._rows = self.tables[dict(attrs)["id"]] = []
        elif tag == "tr":
            self._rows.append([])
        elif tag in ("td", "th"):
            self._rows[-1].append("")
            self._cell = True

    def handle_endtag(self, tag):
        self._cell = False

    def handle_data(self, data):
        self.text += data
        if self._cell:
            self._rows[-1][-1] += data


def in_chromium(path, folder, action):
    """Open a file in headless Chromium, and return what it prints."""
    browser = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if browser is None:
        pytest.skip("Chromium is not installed")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync window-size=1000,2400"
    flags += " no-sandbox" * (os.geteuid() == 0)  # Its sandbox refuses to start as root.
    command = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={folder}"]
    return subprocess.run(
        [*command, action, path.as_uri()], capture_output=True, text=True, timeout=120, check=True
    ).stdout
