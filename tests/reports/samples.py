"""Requests to report on, and a reader of the pages that come back."""

import re
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np

ODD_TEXT = ["<script>alert(1)</script>", '"><img src=x>', "$x^$", "_first", "{{ 7 * 7 }}", "猫&狗"]
_VOID = {"meta", "link", "img", "input", "source"}


def two_classes(rows=300):
    random = np.random.default_rng(0)
    y = random.random(rows) < 0.3
    score = 1 / (1 + np.exp(1.5 - 2.5 * y - 1.5 * random.normal(size=rows)))
    return {"y_true": y.astype(int).tolist(), "y_score": score.round(4).tolist()}


def many_classes(labels, rows=300):
    random = np.random.default_rng(0)
    y = np.arange(rows) % len(labels)
    odds = np.exp(random.normal(size=(rows, len(labels))) + 2 * np.eye(len(labels))[y])
    probabilities = odds / odds.sum(1, keepdims=True)
    return {"y_true": [labels[i] for i in y], "y_proba": probabilities.tolist(), "labels": labels}


class _Tree(HTMLParser):
    def __init__(self):
        super().__init__()
        self.builder = ElementTree.TreeBuilder()

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, dict(attributes))
        if tag in _VOID:
            self.builder.end(tag)

    def handle_endtag(self, tag):
        assert self.builder.end(tag).tag == tag

    def handle_data(self, data):
        self.builder.data(data)


def text_of(element):
    return " ".join("".join(element.itertext()).split())


class Page:
    def __init__(self, html):
        tree = _Tree()
        tree.feed(html)
        self.root = tree.builder.close()
        self.text = text_of(self.root.find("body"))

    def section(self, name):
        return self.root.find(f".//section[@class='{name}']")

    def rows(self, section, table=None):
        found = self.section(section)
        rows = (found if table is None else found.findall(".//table")[table]).iterfind(
            ".//tbody/tr"
        )
        return [list(map(text_of, row)) for row in rows]

    def scores(self, section="all-scores"):
        """By the names that the API gives them."""
        rows = self.section(section).iterfind(".//tbody/tr")
        return {row.find(".//span").get("title"): list(map(text_of, row[1:-1])) for row in rows}

    def verdict(self):
        """Its headline, its explanation and its findings."""
        return [text_of(e) for e in self.section("verdict").iter() if e.tag in ("h2", "p", "li")]

    def left_out(self):
        return re.findall(r"Showing (\d+ of [\d,]+ \w+)", self.text)

    def images(self):
        return {
            image.get("alt"): b64decode(image.get("src").split(",")[1]).decode()
            for image in self.root.iter("img")
        }


def lines(svg, colour):
    """The points of each line of a colour within a plot's axes, y upwards."""
    paths = ElementTree.fromstring(svg).iterfind(".//{*}path[@clip-path]")
    return [
        np.array(re.findall(r"-?[\d.]+", path.get("d")), float).reshape(-1, 2) * [1, -1]
        for path in paths
        if f"stroke: {colour}" in path.get("style", "")
    ]
