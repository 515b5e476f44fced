"""Reads flat OpenDocument files into plain values that a check can compare."""

import re
import subprocess
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import TypeVar
from xml.dom.minidom import Element, Text, parse

Row = list[str | float]
T = TypeVar("T")

PLAIN_STYLES = {"", "Standard", "Text_20_body", "Table_20_Contents"}
MARKS = {
    ("fo:font-weight", "bold"): "**",
    ("fo:font-style", "italic"): "_",
    ("style:text-underline-style", "solid"): "~",
}


def children(parent: Element, *tags: str) -> list[Element]:
    return [child for child in parent.childNodes if isinstance(child, Element) and (not tags or child.tagName in tags)]


def runs(element: Element, styles: tuple[str, ...] = ()) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The pieces of a paragraph's text, each with the styles around it, the innermost last."""
    styles += (element.getAttribute("text:style-name"),)
    for child in element.childNodes:
        if isinstance(child, Text):
            yield child.data, styles
        elif isinstance(child, Element) and child.tagName in ("text:s", "text:tab", "text:line-break"):
            yield " ", styles
        elif isinstance(child, Element):
            yield from runs(child, styles)


def paragraphs(file: Path) -> list[str]:
    """The paragraphs that are not empty, as "[Heading 1] Some **bold** and _italic_", and table rows as "a | b"."""
    document = parse(str(file))
    styles = {style.getAttribute("style:name"): style for style in document.getElementsByTagName("style:style")}
    automatic = {
        style.getAttribute("style:name")
        for group in document.getElementsByTagName("office:automatic-styles")
        for style in children(group)
    }

    def marks(names: tuple[str, ...]) -> str:
        # What a named paragraph style does goes without saying.
        own = [styles[name] for i, name in enumerate(names) if name in styles and (i > 0 or name in automatic)]
        look = {
            key: value
            for style in own
            for properties in children(style, "style:text-properties")
            for key, value in properties.attributes.items()
        }
        return "".join(mark for (key, value), mark in MARKS.items() if look.get(key) == value)

    def line(paragraph: Element) -> str:
        text, open_marks = "", ""
        for piece, names in runs(paragraph):
            # A space looks the same either way, so a mark may hold the one beside its words or not.
            for word in re.findall(r"\s+|\S+", piece):
                if not word.isspace() and marks(names) != open_marks:
                    bare = text.rstrip()
                    text, open_marks = bare + open_marks[::-1] + text[len(bare) :] + marks(names), marks(names)
                text += word
        text = " ".join((text.rstrip() + open_marks[::-1]).split())
        style = paragraph.getAttribute("text:style-name")
        if style in automatic:
            style = styles[style].getAttribute("style:parent-style-name")
        return text if style in PLAIN_STYLES or not text else f"[{style.replace('_20_', ' ')}] {text}"

    def blocks(parent: Element) -> Iterator[str]:
        for child in children(parent):
            if child.tagName in ("text:p", "text:h"):
                yield line(child)
            elif child.tagName == "table:table-row":
                yield " | ".join(" ".join(filter(None, blocks(cell))) for cell in children(child))
            else:
                yield from blocks(child)

    return list(filter(None, blocks(document.getElementsByTagName("office:text")[0])))


def trimmed(counted: list[tuple[T, int]], empty: T) -> list[T]:
    """Spells out repeats, but for the empty ones that fill a sheet to its edge."""
    while counted and counted[-1][0] == empty:
        counted.pop()
    return [copy(item) for item, count in counted for _ in range(count)]


def content(cell: Element) -> str | float:
    if cell.hasAttribute("office:value"):
        return round(float(cell.getAttribute("office:value")), 6)
    return "\n".join("".join(piece for piece, _ in runs(p)) for p in children(cell, "text:p")).strip()


def sheets(file: Path, formulas: bool = False) -> dict[str, list[Row]]:
    """Each sheet's rows of values. With formulas, a cell that has one is "=" instead."""

    def cells(row: Element) -> Row:
        counted = [
            (
                "=" if formulas and cell.hasAttribute("table:formula") else content(cell),
                int(cell.getAttribute("table:number-columns-repeated") or 1),
            )
            for cell in children(row)
        ]
        return trimmed(counted, "")

    def rows(table: Element) -> list[Row]:
        found = table.getElementsByTagName("table:table-row")
        return trimmed([(cells(row), int(row.getAttribute("table:number-rows-repeated") or 1)) for row in found], [])

    tables = parse(str(file)).getElementsByTagName("table:table")
    return {table.getAttribute("table:name"): rows(table) for table in tables}


def with_other_numbers(file: Path) -> dict[str, list[Row]]:
    """The sheets once every typed number is 1 more, as Calc works them out. Only a true formula keeps up."""
    document = parse(str(file))
    for cell in document.getElementsByTagName("table:table-cell"):
        if cell.hasAttribute("table:formula"):
            cell.childNodes.clear()
            for name in [name for name in cell.attributes.keys() if "value" in name]:
                cell.removeAttribute(name)
        elif cell.hasAttribute("office:value"):
            cell.setAttribute("office:value", str(float(cell.getAttribute("office:value")) + 1))
    Path("other.fods").write_text(document.toxml(), "utf-8")
    convert = ["localc", "--headless", "--convert-to", "fods", "--outdir", "worked", "other.fods"]
    subprocess.run(convert, check=True, capture_output=True)
    return sheets(Path("worked/other.fods"))
