"""These need USHER_HOST, USHER_CA, and in USHER_TOKEN one that may drive and watch the seats seat-*."""

import asyncio
import os
from pathlib import Path

import pytest

import usher


def test_a_seat_is_driven_by_the_variables_alone(usher_seat: usher.Seat) -> None:
    data = bytes(range(256)) * 4000
    usher_seat.write("é &?#.bin", data)
    assert usher_seat.sh("wc -c < *.bin").stdout == "1024000\n"
    assert usher_seat.read("é &?#.bin") == data
    assert usher_seat.screenshot().width == 1280


def test_asyncio_drives_one_by_arguments(monkeypatch: pytest.MonkeyPatch) -> None:
    host, token, ca = (os.environ[name] for name in ("USHER_HOST", "USHER_TOKEN", "USHER_CA"))
    for name in "USHER_HOST", "USHER_TOKEN", "USHER_CA":
        monkeypatch.delenv(name)

    async def drive() -> str:
        async with usher.AsyncClient(host="https://" + host, token=token, ca=ca) as client:
            async with await client.new_seat() as seat:
                return (await seat.sh("echo hello")).stdout

    assert asyncio.run(drive()) == "hello\n"


def test_a_token_comes_from_a_file(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    (tmp_path / "token").write_text(os.environ["USHER_TOKEN"] + "\r\n", encoding="utf-8-sig")
    monkeypatch.setenv("USHER_TOKEN_FILE", str(tmp_path / "token"))
    with pytest.raises(ValueError, match="unset one"):
        usher.Client()
    monkeypatch.delenv("USHER_TOKEN")
    with usher.Client() as client:
        assert client.request("GET", "/v1/status")["token"]["name"] == "py"


def test_what_is_wrong_is_refused_with_its_cause(monkeypatch: pytest.MonkeyPatch) -> None:
    with usher.Client(token="usher_wrong") as client, pytest.raises(usher.Error, match="the token is wrong"):
        client.tools()
    with usher.Client() as client:
        with pytest.raises(usher.Error, match="covers only"):
            client.new_seat("other")
        with pytest.raises(usher.Error, match=r"^no_seat"):
            client.seat("..").see()
    with pytest.raises(ValueError, match="only TLS"):
        usher.Client(host="http://127.0.0.1")
    with pytest.raises(ValueError, match="needs a token"):
        usher.Client(token="two words")
    with pytest.raises(ValueError, match="no certificate"):
        usher.Client(ca=os.devnull)

    monkeypatch.delenv("USHER_CA")
    with usher.Client() as client, pytest.raises(ConnectionError, match="USHER_CA"):
        client.tools()
    with pytest.raises(ConnectionError, match="USHER_CA"):
        asyncio.run(usher.AsyncClient().tools())
