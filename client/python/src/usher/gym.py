"""A seat as a Gymnasium environment. It needs the extra `gym`.

Importing this registers "usher/Seat-v0".
"""

import io
import json
import string
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import PIL.Image
from gymnasium import spaces
from numpy.typing import NDArray
from typing_extensions import Unpack

from . import Client, Seat
from ._calls import unless_gone
from ._requests import SeatOptions

__all__ = ["SeatEnv"]

_ACTION = 'error bad_request: an action is JSON such as {"tool": "sh", "args": {"command": "ls"}}'


class _Unicode(spaces.Text):
    """Holds any text, where Text holds only the characters that it lists. Samples are short, and ASCII."""

    def __init__(self) -> None:
        super().__init__(max_length=100, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    @property
    def is_np_flattenable(self) -> bool:
        return False


class SeatEnv(gymnasium.Env[dict[str, Any], str]):
    """Each episode has a fresh seat, made with the options of Client.new_seat.

    `setup` prepares the seat, with the episode's random numbers, and returns the task in words.
    `reward` judges the seat after each action, and anything but 0 ends the episode.

    An action is a tool call in JSON: {"tool": "act", "args": {"steps": [...]}}.
    An observation has `task`; `text`, the outline at first and then the call's reply; and `screen`, in RGB.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}

    def __init__(
        self,
        setup: Callable[[Seat, np.random.Generator], str],
        reward: Callable[[Seat], float],
        *,
        render_mode: str | None = None,
        **options: Unpack[SeatOptions],
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f'render_mode is None or "rgb_array", not {render_mode!r}')
        width, height = options.setdefault("size", (1280, 800))
        self.render_mode = render_mode
        self.action_space = _Unicode()
        self.observation_space = spaces.Dict(
            {"task": _Unicode(), "text": _Unicode(), "screen": spaces.Box(0, 255, (height, width, 3), np.uint8)}
        )
        self._setup, self._reward, self._options = setup, reward, options
        self._client = Client()
        self._seat: Seat | None = None
        self._task = ""

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        super().reset(seed=seed)
        self._end_episode()
        self._seat = self._client.new_seat(**self._options)
        self._task = self._setup(self._seat, self.np_random)
        return self._observe(self._seat.see().text), {}

    def step(self, action: str) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        seat = self._in_use()
        try:
            call = json.loads(action)
            tool, args = call["tool"], json.dumps(call.get("args", {}))
        except (ValueError, LookupError, TypeError, RecursionError):
            text, code = _ACTION, "bad_request"
        else:
            result = seat.call(tool, args)
            text, code = result.text, result.error.code if result.error else ""
        observation = self._observe(text)
        reward = float(self._reward(seat))
        return observation, reward, reward != 0, False, {"error": code}

    def render(self) -> Any:
        return self._screen() if self.render_mode else None

    def close(self) -> None:
        self._end_episode()
        self._client.close()

    def _in_use(self) -> Seat:
        if self._seat is None:
            raise gymnasium.error.ResetNeeded("there is no seat; call reset first")
        return self._seat

    def _observe(self, text: str) -> dict[str, Any]:
        return {"task": self._task, "text": text, "screen": self._screen()}

    def _screen(self) -> NDArray[np.uint8]:
        return np.array(PIL.Image.open(io.BytesIO(self._in_use().screenshot().data)).convert("RGB"))

    def _end_episode(self) -> None:
        if self._seat:
            with unless_gone():
                self._seat.remove(purge=True)
            self._seat = None


# Real applications have clocks and blinking carets, so a seed does not fix every pixel.
gymnasium.register("usher/Seat-v0", entry_point="usher.gym:SeatEnv", nondeterministic=True)
