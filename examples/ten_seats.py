"""Ten seats at once, each with an editor and a keyboard of its own: python ten_seats.py"""

import asyncio

import usher


async def write_note(client: usher.AsyncClient, number: int) -> str:
    async with await client.new_seat() as seat:
        await seat.write("note.txt", "")
        await seat.act(
            {"do": "open", "argv": ["mousepad", "note.txt"]},
            {"do": "type", "on": "textbox", "text": f"This is seat {number}."},
            {"do": "key", "keys": "ctrl+s"},
            {"do": "wait", "on": "window:*", "gone": True, "timeout_s": 30},  # the title's mark of unsaved text
        )
        return (await seat.read("note.txt")).decode()


async def main() -> None:
    async with usher.AsyncClient() as client:
        for note in await asyncio.gather(*(write_note(client, number) for number in range(1, 11))):
            print(note)


asyncio.run(main())
