"""These need usher on the PATH, and a USHER_HOME of their own: they stop its daemon."""

import asyncio
import base64
import dataclasses
import io
import os
import pickle
import subprocess
from collections.abc import Iterator

import openapi_spec_validator
import PIL.Image
import pytest

import usher
from usher import _daemon, _requests


@pytest.fixture
def client() -> Iterator[usher.Client]:
    with usher.Client() as client:
        yield client


def test_the_description_is_valid_and_has_the_clients_types(client):
    description = client.request("GET", "/v1/openapi.json")
    openapi_spec_validator.validate(description)
    fields = {name: set(schema["properties"]) for name, schema in description["components"]["schemas"].items()}

    for reply in usher.ActReply, usher.AskReply, usher.Image, usher.Node, usher.SeeReply, usher.ShReply, usher.Window:
        assert {field.name for field in dataclasses.fields(reply)} <= fields[reply.__name__]
    for name, keys, positional in [
        ("Step", usher.Step, set()),
        ("Tool", usher.Tool, set()),
        ("SeatRequest", _requests.SeatOptions, {"name"}),
        ("SeeRequest", _requests.SeeOptions, {"find"}),
        ("ActRequest", _requests.ActOptions, {"steps"}),
        ("AskRequest", _requests.AskOptions, {"for", "text"}),
    ]:
        assert set(keys.__annotations__) | positional == fields[name]
    act = next(tool for tool in client.tools() if tool["name"] == "act")
    assert act["parameters"]["properties"]["steps"]["items"]["properties"]["do"]["enum"] == [*_requests.Verb.__args__]


def test_both_kinds_of_client_have_the_same_methods():
    for blocking, awaited in (usher.Client, usher.AsyncClient), (usher.Seat, usher.AsyncSeat):
        assert [n for n in dir(blocking) if n[0] != "_"] == [n for n in dir(awaited) if n[0] != "_"]


def test_files_go_in_and_out_whole(usher_seat):
    data = bytes(range(256)) * 1000
    usher_seat.write("new folder/é &?#.bin", data)
    assert usher_seat.sh("wc -c < new*/*.bin").stdout == "256000\n"
    assert usher_seat.read("/workspace/new folder/é &?#.bin") == data
    for path, code in ("new folder", "bad_request"), ("new folder/.", "bad_request"), ("none", "not_found"):
        with pytest.raises(usher.Error, match=f"^{code}"):
            usher_seat.read(path)


@pytest.mark.usher(size=(320, 200))
def test_a_notebook_gets_the_screenshot_and_text_as_text(usher_seat):
    for kind in "png", "jpeg":
        shown = usher_seat.screenshot(format=kind)._repr_mimebundle_(include=None, exclude=None)
        picture = PIL.Image.open(io.BytesIO(base64.b64decode(shown[f"image/{kind}"])))
        assert (picture.format, picture.size) == (kind.upper(), (320, 200))
    reply = usher_seat.act({"do": "clipboard", "text": "<script>"}, {"do": "clipboard"}, image=True)
    page = reply._repr_html_()
    assert reply.clipboard == "<script>"
    assert "&lt;script&gt;" in page and "<script>" not in page and reply.image.base64 in page


def test_a_failed_step_raises_with_how_far_the_batch_came(usher_seat):
    with pytest.raises(usher.Error) as raised:
        usher_seat.act({"do": "wait", "ms": 1}, {"do": "click", "on": "button:None"})
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.code, error.reply.done) == ("not_found", 1)


def test_a_models_mistakes_are_results(usher_seat):
    for tool, args, words in [
        ("pause", {}, "unknown tool"),
        ("sh", "{", "not valid JSON"),
        ("sh", {"comand": "ls"}, 'did you mean "command"'),
    ]:
        result = usher_seat.call(tool, args)
        assert result.error.code == "bad_request" and words in result.text
    for _ in range(2):
        assert usher_seat.call("sh", {"command": "echo once >> log # \ud83d"}, id="call-1").error is None
    assert usher_seat.read("log") == b"once\n"


def test_a_person_answers_a_request(client, usher_seat):
    asked = usher_seat.ask("help", "Which one?")
    client.request("POST", f"/v1/inbox/{asked.id}", {"status": "done", "answer": "The red."})
    assert (asked.status, usher_seat.ask(id=asked.id).answer) == ("pending", "The red.")


def test_a_name_stays_a_name(client):
    for name in "..", "a/history", "a?purge=true":
        with pytest.raises(usher.Error, match="^no_seat"):
            client.seat(name).see()


def test_a_named_seats_files_outlive_its_block(client):
    with client.new_seat("named") as seat:
        seat.write("kept", "é")
    with client.new_seat("named") as seat:
        assert seat.read("kept") == "é".encode()
        seat.remove(purge=True)
    with client.new_seat() as scratch:
        scratch.write("lost", "")
    with client.new_seat(scratch.name) as seat:
        assert seat.sh("ls").stdout == ""


def test_cancelling_a_call_ends_its_command():
    async def story():
        async with usher.AsyncClient() as client, await client.new_seat() as seat:
            slow = asyncio.create_task(seat.sh("mkdir up; sleep 600", timeout_s=600))
            while not (await client.request("GET", f"/v1/seats/{seat.name}/stat?path=up"))["dir"]:
                await asyncio.sleep(0.01)
            slow.cancel()
            assert (await asyncio.wait_for(seat.sh("echo free"), 60)).stdout == "free\n"

    asyncio.run(story())


def test_a_daemon_that_has_gone_is_started_again_unless_its_socket_was_given(client):
    first = client.request("GET", "/v1/status")
    with usher.Client(first["socket"]) as given:
        assert given.request("GET", "/v1/status")["pid"] == first["pid"]
        subprocess.run(["usher", "stop"], check=True)
        with pytest.raises(ConnectionError, match="no answer from the daemon"):
            given.tools()
    assert client.request("GET", "/v1/status")["pid"] != first["pid"]


def test_a_daemon_that_cannot_start_says_why(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("USHER_HOME", str(tmp_path / "file"))
    with pytest.raises(ConnectionError, match="not a directory"):
        usher.Client().tools()
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ConnectionError, match="make install"):
        usher.Client().tools()


def test_nothing_is_sent_to_another_users_socket(monkeypatch):
    assert [_daemon.trusted(user, 1000) for user in (0, 1000, 1001)] == [True, True, False]
    monkeypatch.setattr(_daemon, "trusted", lambda *_: False)
    with pytest.raises(ConnectionError, match=f"user {os.geteuid()} listens"):
        usher.Client().tools()
    with pytest.raises(ConnectionError, match=f"user {os.geteuid()} listens"):
        asyncio.run(usher.AsyncClient().tools())


def test_a_failed_test_shows_the_screen_and_leaves_no_seat(client, pytester):
    before = client.request("GET", "/v1/seats")
    pytester.makepyfile("""
        def test_it(usher_seat):
            usher_seat.act({"do": "open", "argv": ["mousepad"]})
            assert False
    """)
    result = pytester.runpytest_inprocess("-p", "usher._pytest")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*The seat's screen*", "*window*Mousepad*", "Screenshot: *"])
    path = next(line for line in result.outlines if line.startswith("Screenshot: ")).removeprefix("Screenshot: ")
    assert PIL.Image.open(path).size == (1280, 800)
    assert client.request("GET", "/v1/seats") == before
