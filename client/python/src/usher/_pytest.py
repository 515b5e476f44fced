"""The pytest plugin: a fresh seat for each test that asks for one."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from . import Client, Error, Seat

_IN_USE = pytest.StashKey[tuple[Seat, Path]]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "usher(**options): the options of usher_seat, as for Client.new_seat")


@pytest.fixture
def usher_seat(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Seat]:
    """A seat of the test's own. @pytest.mark.usher(size=(800, 600), mounts=[...]) gives its options."""
    markers = reversed(list(request.node.iter_markers("usher")))
    options = {name: value for marker in markers for name, value in marker.kwargs.items()}
    with Client() as client, client.new_seat(**options) as seat:
        request.node.stash[_IN_USE] = seat, tmp_path / "screen.png"
        yield seat


# An old-style wrapper, since this is loaded into whichever pytest is installed.
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    """Add to a failure what the seat showed."""
    report = (yield).get_result()
    if not report.failed or report.when == "teardown" or _IN_USE not in item.stash:
        return
    seat, path = item.stash[_IN_USE]
    try:
        path.write_bytes(seat.screenshot().data)
        shown = f"{seat.see().text}\nScreenshot: {path}"
    except (Error, OSError) as error:
        shown = f"The screen could not be read: {error}"
    report.sections.append(("The seat's screen", shown))
