"""A test of a GUI application, which needs no display: pytest test_editor.py"""

import usher


def test_the_editor_saves_what_is_typed(usher_seat: usher.Seat) -> None:
    note = "Dear Ana, the café opens at 9."
    usher_seat.act({"do": "open", "argv": ["mousepad"]}, {"do": "type", "on": "textbox", "text": note})
    assert usher_seat.see("textbox").nodes[0].value == note

    saved = usher_seat.act(
        {"do": "click", "on": "menuitem:File"},
        {"do": "click", "on": "menuitem:Save As"},
        {"do": "wait", "on": "textbox:Name", "timeout_s": 30},
        {"do": "type", "on": "textbox:Name", "text": "note.txt", "replace": True},
        {"do": "click", "on": "button:Save"},
        {"do": "wait", "on": "window:/workspace/note.txt", "timeout_s": 30},
    )
    assert "note.txt" in saved.windows[0].title
    assert usher_seat.read("note.txt").decode() == note
