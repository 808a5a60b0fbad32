"""CartPole for a whole population, with the constants and Euler steps of Gymnasium's."""

import math
from collections.abc import Sequence

import numpy as np

from replay_study.environments.base import Environment
from replay_study.kernels import kernel, uniform
from replay_study.streams import counters

GRAVITY = 9.8
POLE_MASS = 0.1
TOTAL_MASS = 1.1
HALF_POLE = 0.5
PUSH = 10.0
FRAME_SECONDS = 0.02
TRACK_LIMIT = 2.4
ANGLE_LIMIT = math.radians(12)


@kernel
def _reset(runs: np.ndarray, streams: np.ndarray, state: np.ndarray, shown: np.ndarray) -> None:
    for run in runs:
        for index in range(4):
            state[run, index] = 0.1 * uniform(streams, run) - 0.05
            shown[run, index] = state[run, index]


@kernel
def _step(
    runs: np.ndarray,
    action: np.ndarray,
    skip: np.ndarray,
    cap_frames: int,
    state: np.ndarray,
    shown: np.ndarray,
    reward: np.ndarray,
    frames: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    score: np.ndarray,
) -> bool:
    any_ended = False
    for run in runs:
        position, speed, angle, spin = state[run, 0], state[run, 1], state[run, 2], state[run, 3]
        force = PUSH if action[run] == 1 else -PUSH
        played, fell, capped = 0, False, False
        while played < skip[run] and not (fell or capped):
            sine, cosine = math.sin(angle), math.cos(angle)
            drive = (force + POLE_MASS * HALF_POLE * spin**2 * sine) / TOTAL_MASS
            inertia = HALF_POLE * (4 / 3 - POLE_MASS * cosine**2 / TOTAL_MASS)
            spin_rate = (GRAVITY * sine - cosine * drive) / inertia
            speed_rate = drive - POLE_MASS * HALF_POLE * spin_rate * cosine / TOTAL_MASS
            position, speed = position + FRAME_SECONDS * speed, speed + FRAME_SECONDS * speed_rate
            angle, spin = angle + FRAME_SECONDS * spin, spin + FRAME_SECONDS * spin_rate
            played += 1
            fell = abs(position) > TRACK_LIMIT or abs(angle) > ANGLE_LIMIT
            capped = score[run] + played >= cap_frames  # each frame pays 1
        for index, value in enumerate((position, speed, angle, spin)):
            state[run, index] = shown[run, index] = value
        reward[run] = frames[run] = played
        score[run] += played
        terminated[run], truncated[run] = fell, capped and not fell
        any_ended |= fell or capped
    return any_ended


class CartPole(Environment):
    STATE = (*Environment.STATE, "state", "_streams")

    def __init__(self, width: int, cap_frames: int) -> None:
        super().__init__(width, 2, np.zeros(4, np.float32))
        self.game_over[:] = True  # read only when an episode ends, and every episode is a game
        self.state = np.zeros((width, 4))
        self._streams = np.zeros(width, np.uint64)
        self._arrays = (
            *(cap_frames, self.state, self.observation, self.reward),
            *(self.frames, self.terminated, self.truncated, self.score),
        )

    def seed(self, runs: np.ndarray, seeds: Sequence[int], purpose: str) -> None:
        self._streams[runs] = counters(seeds, purpose)[runs]

    def reset(self, runs: np.ndarray) -> None:
        _reset(runs, self._streams, self.state, self.observation)
        self.score[runs] = 0

    def step(self, runs: np.ndarray, action: np.ndarray, skip: np.ndarray) -> bool:
        return _step(runs, action, skip, *self._arrays)

    def screen(self, run: int) -> np.ndarray:
        from PIL import Image, ImageDraw

        position, _, angle, _ = self.state[run]
        image = Image.new("RGB", (360, 160), "white")
        draw = ImageDraw.Draw(image)
        x, y, pole_pixels = 180 + 70 * position, 125, 140 * HALF_POLE
        draw.line([0, y + 10, 360, y + 10], fill="grey")
        draw.rectangle([x - 20, y - 8, x + 20, y + 9], fill="#0072b2")
        tip = (x + pole_pixels * math.sin(angle), y - pole_pixels * math.cos(angle))
        draw.line([(x, y), tip], fill="#d55e00", width=6)
        return np.asarray(image)
