"""Small sites of several screens: an inbox, a search engine, a feed, an address book and a booking form."""
import re

from page import Page, Stuck, click, solves, step, write
from widgets import pick_date


@solves(r"Find the email by (.*?) and click the (star|trash) icon to .*")
def email_mark(page: Page, sender: str, icon: str) -> None:
    page.act(click(f"text:{sender}"), click(f"img:{icon}"))


@solves(r'Find the email by (.*?) and reply to them with the text "(.*)"\.')
def email_reply(page: Page, sender: str, text: str) -> None:
    page.act(click(f"text:{sender}"), click("text:Reply"), write("textbox", text), click("img:send"))


@solves(r"Find the email by (.*?) and forward that email to (.*)\.")
def email_forward(page: Page, sender: str, to: str) -> None:
    page.act(click(f"text:{sender}"), click("text:Forward"))
    page.act(write(page.see().one("textbox"), to), click("img:send"))


@solves(r'Use the textbox to enter "(.*)" and press "Search", then find and click the (\d+)\w\w search result\.')
def search_engine(page: Page, words: str, place: str) -> None:
    sheet, row = divmod(int(place) - 1, 3)
    page.act(write("textbox", words), click("button:Search"), click(f"link:{sheet + 1}"))
    page.act(click(page.see().all("link")[row]))


@solves(r'For the user (@\w+), click on the "(.*)" button\.')
def social_media(page: Page, user: str, button: str) -> None:
    page.act(step("scroll", f"text:{user} ·"))
    for _ in range(2):
        lines = list(page.see())[1:]
        post = lines[[user in line.name.split() for line in lines].index(True):]
        if len(icons := [line for line in post if line.role == "img"][:4]) == 4:
            break
        page.act(step("scroll", post[0], dy=1))
    if button in ("Reply", "Retweet", "Like"):
        return page.act(click([icon for icon in icons if button.lower() in icon.name][0]))
    page.act(click(icons[3]))
    page.act(click([item for item in page.find("list").all("listitem") if item.name.startswith(button)][0]))


@solves(r"Find (.*) in the contact book and click on their (phone|email|address).*")
def phone_book(page: Page, name: str, detail: str) -> None:
    while not (seen := page.see()).all("heading", name):
        page.act(click(seen.one("link", ">")))
    page.act(click(seen.all("link")[["phone", "email", "address"].index(detail)]))


@solves(r"Book the (cheapest|shortest) one-way flight from: (.*) to: (.*) on (\d+)/(\d+)/\d+\.")
def book_flight(page: Page, best: str, start: str, end: str, month: str, day: str) -> None:
    for field, place in ("textbox:From", start), ("textbox:To", end):
        words = f"({place})" if place.isupper() else f"{place} ("
        page.act(write(field, words), step("wait", "listitem"))
        page.act(click(page.see().one("listitem")))
    pick_date(page, page.see().one("textbox", state="readonly"), month, day)
    page.act(click("button:Search"))
    buttons = page.find("button:Book flight").all("button")
    if best == "cheapest":
        costs = [[int(re.findall(r"\d+", button.name)[0])] for button in buttons]
    else:
        times = (re.search(r"(\d+)h (\d+)m", line.name) for line in page.find("text:h").all("text"))
        costs = [[int(time[1]), int(time[2])] for time in times if time]
    if len(costs) != len(buttons):
        raise Stuck(f"{len(buttons)} flights have {len(costs)} durations")
    page.act(click(buttons[costs.index(min(costs))]))
