import json

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import usher
from usher.gym import SeatEnv


@pytest.mark.filterwarnings("error::UserWarning")
def test_gymnasiums_checker_passes_it():
    def setup(_, random):
        return f"Count to {random.integers(1000)}, s'il vous plaît."

    with gymnasium.make("usher/Seat-v0", setup=setup, reward=lambda _: 0, size=(320, 200)) as env:
        # An empty screen is the same each time, so the checks of determinism can run too.
        env.unwrapped.spec.nondeterministic = False
        check_env(env.unwrapped)
    with usher.Client() as client:
        assert client.request("GET", "/v1/seats") == []


def test_an_episode_in_an_editor_ends_with_its_reward():
    def setup(seat, _):
        seat.act({"do": "open", "argv": ["mousepad"]})
        return "Type café."

    with SeatEnv(setup, lambda seat: seat.see("textbox").nodes[0].value == "café") as env:
        first, _ = env.reset()
        assert first["task"] == "Type café." and "Mousepad" in first["text"]
        for action in "", "[]", '{"tool": 1}', '{"tool": "act", "args": 1}':
            seen, *rest = env.step(action)
            assert seen["text"].startswith("error bad_request") and rest == [0, False, False, {"error": "bad_request"}]
        step = {"do": "type", "on": "textbox", "text": "café"}
        last, *rest = env.step(json.dumps({"tool": "act", "args": {"steps": [step]}}))
        assert rest == [1, True, False, {"error": ""}]
        assert last in env.observation_space and (last["screen"] != first["screen"]).any()
