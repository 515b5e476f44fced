"""Drive Usher's seats: private desktops with a screen, a semantic tree and a shell.

    with usher.Client() as client, client.new_seat() as seat:
        seat.act({"do": "open", "argv": ["mousepad"]})
        print(seat.see().text)

A request that the daemon refuses raises Error, and one that gets no answer raises ConnectionError.
"""

from ._async import AsyncClient, AsyncSeat
from ._replies import ActReply, AskReply, Error, Image, Node, Result, SeeReply, ShReply, Window
from ._requests import Step, Tool
from ._sync import Client, Seat

__all__ = [
    "ActReply",
    "AskReply",
    "AsyncClient",
    "AsyncSeat",
    "Client",
    "Error",
    "Image",
    "Node",
    "Result",
    "Seat",
    "SeeReply",
    "ShReply",
    "Step",
    "Tool",
    "Window",
]
