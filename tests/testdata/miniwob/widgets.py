"""Tabs, menus, trees, pickers, sliders and what is dragged."""
import calendar
import re

from page import SUBMIT, Line, Page, Step, Stuck, click, key, solves, step, write


@solves(r'(?:Switch between the tabs|Expand the sections below,) to find and click on the link "(.*)"\.')
def click_tab_or_collapsible_2(page: Page, name: str) -> None:
    for tab in page.see().all("tab"):
        if "selected" not in tab.states:
            page.act(click(tab))
        if links := page.see().all("text", name, "clickable"):
            return page.act(click(links[0]))
    raise Stuck("no tab has the link")


@solves(r"Expand the section below and click submit\.")
def click_collapsible(page: Page) -> None:
    page.act(click(page.see().one("tab")), SUBMIT)


@solves(r"Select ([^.]+)")
def click_menu(page: Page, path: str) -> None:
    *menus, item = path.split(">")
    for name, inner in zip(menus, [*menus[1:], item]):
        page.act(step("move", f"menuitem:{name}"), step("wait", f"menuitem:{inner}"))
    page.act(click(f"menuitem:{item}"))


@solves(r'Navigate through the file tree\. Find and click on the folder or file named "(.*)"\.')
def navigate_tree(page: Page, name: str) -> None:
    opened: set[str] = set()
    while not (found := (seen := page.see()).all(name=name)):
        toggle = [e for e in seen.all("group", state="clickable") if "expandable" in e.name and e.ref not in opened][0]
        opened.add(toggle.ref)
        page.act(click(toggle))
    page.act(click(found[0]))


def pick_date(page: Page, field: Line, month: str, day: str) -> None:
    page.act(click(field), step("wait", "table"))
    shown = [e.name.split()[0] for e in page.see().all("text") if re.fullmatch(r"\w+\s20\d\d", e.name)][0]
    for _ in range(list(calendar.month_name).index(shown) - int(month)):
        page.act(click("Prev"))
    page.act(click(f"link:{int(day)}"), step("wait", "table", gone=True))


@solves(r"Select (\d+)/(\d+)/\d+ as the date and hit submit\.")
def choose_date(page: Page, month: str, day: str) -> None:
    pick_date(page, page.see().one("textbox"), month, day)
    page.act(SUBMIT)


@solves(r'Enter an item that starts with "(.*?)"(?: and ends with "(.*)")?\.')
def use_autocomplete(page: Page, start: str, end: str | None) -> None:
    page.act(write("textbox", start), step("wait", "listitem"))
    page.act(click([item for item in page.find("list").all("listitem") if item.name.endswith(end or "")][0]), SUBMIT)


def nudges(way: int, more: str, less: str) -> list[Step]:
    return [key(more if way > 0 else less, abs(way))] if way else []


def slide(page: Page, value: str) -> list[Step]:
    """The slider has no role, and tells its value in the text after it."""
    page.act(click(page.see().one("group", state="clickable")))
    return nudges(int(value) - int(page.see().all("text")[1].name), "Right", "Left")


@solves(r"Select (-?\d+) with the slider and hit Submit\.")
def use_slider(page: Page, value: str) -> None:
    page.act(*slide(page, value), SUBMIT)


@solves(r"Select (-?\d+) with the slider, click the (\d)\w\w checkbox, then hit Submit\.")
def form_sequence(page: Page, value: str, place: str) -> None:
    page.act(*slide(page, value), click(page.see().all("checkbox")[int(place) - 1]), SUBMIT)


@solves(r"Select (-?\d+) with the spinner and hit Submit\.")
def use_spinner(page: Page, value: str) -> None:
    """It refuses digits, and takes the arrow keys."""
    page.act(click("spinbutton"), *nudges(int(value), "Up", "Down"), SUBMIT)


@solves(r"Drag the smaller box so that it is completely inside the larger box\.")
def drag_box(page: Page) -> None:
    page.act(step("drag", "text:s", to="text:L"), SUBMIT)


@solves(r"Drag (.*?) (?:to the )?(top|bottom|up|down|\d)(?:\.|.* position\.)")
def drag_items(page: Page, name: str, where: str) -> None:
    items = page.see().all("listitem")
    now = [item.name for item in items].index(name)
    place = int(where) - 1 if where.isdigit() else {"top": 0, "bottom": -1, "up": now - 1, "down": now + 1}[where]
    page.act(step("drag", items[now], to=items[place].ref))


@solves(r"Sort the numbers in increasing order, starting with the lowest number at the top of the list\.")
def drag_sort_numbers(page: Page) -> None:
    for place in range(len(page.see().all("listitem")) - 1):
        rest = page.see().all("listitem")[place:]
        if (least := min(rest, key=lambda item: int(item.name))) is not rest[0]:
            page.act(step("drag", least, to=rest[0].ref))
    page.act(SUBMIT)
