"""Fields, dates and tables."""
import re

from page import SUBMIT, Page, click, key, put, solves, step, write


@solves(r'Enter "(.*)" into the text field and press Submit\.')
def enter_text(page: Page, text: str) -> None:
    page.act(write("textbox", text), SUBMIT)


@solves(r'Enter the password "(.*)" into both text fields and press submit\.')
def enter_password(page: Page, password: str) -> None:
    page.act(*(write(box, password) for box in page.see().all("textbox")), SUBMIT)


@solves(r'Enter the username "(.*)" and the password "(.*)" into the text fields and press login\.')
def login_user(page: Page, name: str, password: str) -> None:
    first, second = page.see().all("textbox")
    page.act(write(first, name), write(second, password), click("button:Login"))


@solves(r"Enter (\d+)/(\d+)/(\d+) as the date and hit submit\.")
def enter_date(page: Page, month: str, day: str, year: str) -> None:
    page.act(put("spinbutton:Month", month), put("spinbutton:Day", day), put("spinbutton:Year", year), SUBMIT)


@solves(r"Enter (\d+):(\d+) (\w+) as the time and press submit\.")
def enter_time(page: Page, hours: str, minutes: str, half: str) -> None:
    page.act(put("spinbutton:Hours", hours), put("spinbutton:Minutes", minutes), put("spinbutton:AM/PM", half), SUBMIT)


@solves(r"Copy the text in the textarea below, paste it into the textbox and press Submit\.")
def copy_paste(page: Page) -> None:
    target, source = sorted(page.see().all("textbox"), key=lambda box: box.value)
    page.act(click(source), key("ctrl+a ctrl+c"), click(target), key("ctrl+v"), SUBMIT)


@solves(r"Find the (first|last) word in the text area, enter it into the text field and hit Submit\.")
def scroll_text(page: Page, end: str) -> None:
    text, answer = page.find("textbox").all("textbox")
    page.act(write(answer, re.findall(r"\w+", text.value)[0 if end == "first" else -1]), SUBMIT)


@solves(r"Scroll the textarea to the (top|bottom) of the text hit submit\.")
def scroll_text_2(page: Page, end: str) -> None:
    page.act(step("scroll", "textbox", dy=-20 if end == "top" else 20), SUBMIT)


@solves(r"Enter the value of (.*) into the text field and press Submit\.")
def read_table(page: Page, label: str) -> None:
    page.act(write("textbox", page.see().one("row", label).children[1].name), SUBMIT)


@solves(r"Enter the value that corresponds with each label into the form and submit when done\.")
def read_table_2(page: Page) -> None:
    seen = page.see()
    values = [seen.one("row", label.name.rstrip(":")).children[1].name for label in seen.all("text")[1:]]
    page.act(*map(write, seen.all("textbox"), values), SUBMIT)
