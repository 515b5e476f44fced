"""Buttons, links, boxes to tick, lists and dialogs."""
from page import SUBMIT, Page, click, put, solves


@solves(r'Click on the "(.*)" button\.')
def click_button(page: Page, name: str) -> None:
    page.act(click(page.see().one("button", name)))


@solves(r"Click button (\w+), then click button (\w+)\.")
def click_button_sequence(page: Page, first: str, second: str) -> None:
    page.act(click(f"button:{first}"), click(f"button:{second}"))


@solves(r'Click on the link "(.*)"\.')
def click_link(page: Page, name: str) -> None:
    page.act(click(page.see().one(name=name, state="clickable")))


@solves(r"Select ([\w, ]+)(?<! list) and click Submit\.")
def click_checkboxes_or_option(page: Page, names: str) -> None:
    seen = page.see()
    page.act(*(put(seen.one(name=name), "true") for name in names.split(", ") if names != "nothing"), SUBMIT)


@solves(r"Select (.*) from the list and click Submit\.")
def choose_list(page: Page, name: str) -> None:
    page.act(put("combobox", name), SUBMIT)


@solves(r"Select (.*) from the scroll list and click Submit\.")
def click_scroll_list(page: Page, names: str) -> None:
    page.act(*(click(f"option:{name}", keys="ctrl") for name in names.split(", ")), SUBMIT)


@solves(r'Close the dialog box by clicking the "(x)"\.')
@solves(r'Click the button in the dialog box labeled "(.*)"\.')
def click_dialog(page: Page, name: str) -> None:
    page.act(click("button:" + ("Close" if name == "x" else name)))


@solves(r"Focus into the (\d)\w\w input textbox\.")
def focus_text_2(page: Page, place: str) -> None:
    page.act(click(page.see().all("textbox")[int(place) - 1]))
