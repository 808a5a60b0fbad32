"""One Atari game, on our own loop over ALE: its built-in skip cannot vary by step."""

from typing import Any

import cv2
import numpy as np
from ale_py import Action, ALEInterface, ALEState, LoggerMode, roms

from replay_study.environments.base import Outcome
from replay_study.settings import Settings

FRAME_SHAPE = (84, 84)
STACK_DEPTH = 4

ALEInterface.setLoggerMode(LoggerMode.Error)
cv2.setNumThreads(1)


def load_emulator(rom: str, seed: int, sticky_probability: float) -> ALEInterface:
    emulator = ALEInterface()
    # Both are read when the ROM loads; the defaults are the clock and 0.25.
    emulator.setInt("random_seed", seed)
    emulator.setFloat("repeat_action_probability", sticky_probability)
    emulator.loadROM(str(roms.get_rom_path(rom)))
    return emulator


class AtariGame:
    """Frames are the maximum of a step's last two screens, grey, resized by area."""

    def __init__(self, rom: str, settings: Settings) -> None:
        self._rom, self._settings = rom, settings
        self.seed(0)

    def describe(self) -> tuple[int, np.ndarray]:
        return len(self._actions), np.zeros((*FRAME_SHAPE, STACK_DEPTH), np.uint8)

    def seed(self, bits: int) -> None:
        self._rng = np.random.default_rng(bits)
        emulator_seed = int(self._rng.integers(2**31))
        self._ale = load_emulator(self._rom, emulator_seed, self._settings.sticky_probability)
        self._actions = self._ale.getMinimalActionSet()
        self._screens = np.zeros((2, *self._ale.getScreenDims()), np.uint8)
        self._game_over = True
        self._game_frames = 0
        self._score = 0.0
        # ALE's snapshots are exact only just before a reset, so a checkpoint holds the last such
        # snapshot and the (action, frames) pairs played since.
        self._before_reset = self._ale.cloneState(include_rng=True)
        self._played: list[tuple[int, int]] = []

    def _frame(self, pooled: bool) -> np.ndarray:
        earlier, latest = self._screens
        self._ale.getScreenGrayscale(latest)
        if pooled:
            np.maximum(earlier, latest, out=latest)
        return cv2.resize(latest, FRAME_SHAPE, interpolation=cv2.INTER_AREA)

    def _repeat(self, action: int, skip: int, stop_on_lost_life: bool) -> tuple[float, int, bool]:
        """Returns the reward, the frames played, and whether a lost life cut them short."""
        ale, pressed = self._ale, self._actions[action]
        lives = ale.lives()
        reward, frames, life_lost = 0.0, 0, False
        while frames < skip:
            if frames == skip - 1 > 0:
                ale.getScreenGrayscale(self._screens[0])
            reward += ale.act(pressed)
            frames += 1
            if stop_on_lost_life:
                # The last life ends with the game, which some games declare a few frames later.
                life_lost, lives = 0 < ale.lives() < lives, ale.lives()
            if life_lost or ale.game_over():
                break
        self._played.append((action, frames))
        self._score += reward
        return reward, frames, life_lost

    def _new_game(self) -> None:
        self._before_reset = self._ale.cloneState(include_rng=True)
        self._ale.reset_game()
        self._played, self._game_frames, self._score = [], 0, 0.0
        self._game_over = False

    def reset(self) -> tuple[np.ndarray, float]:
        settings = self._settings
        if self._game_over:
            self._new_game()
            if settings.max_noops:
                self._repeat(0, int(self._rng.integers(1, settings.max_noops + 1)), False)
        if settings.fire_on_reset and self._actions[1] == Action.FIRE:
            self._repeat(1, settings.skip_frames, False)
        # A game that ends during these frames is reported by the next step.
        return self._frame(pooled=False), self._score

    def step(self, action: int, skip: int) -> Outcome:
        settings = self._settings
        skip = min(skip, settings.max_game_frames - self._game_frames)
        reward, frames, life_lost = self._repeat(action, skip, settings.life_loss_is_terminal)
        self._game_frames += frames
        terminated = life_lost or self._ale.game_over()
        capped = self._game_frames >= settings.max_game_frames
        self._game_over = capped or self._ale.game_over()
        # A skip cut short never grabbed the screen before its last, so nothing is pooled.
        frame = self._frame(pooled=frames == skip > 1)
        truncated = capped and not terminated
        return Outcome(frame, reward, frames, terminated, truncated, self._game_over, self._score)

    def screen(self) -> np.ndarray:
        return self._ale.getScreenRGB()

    def save(self) -> dict[str, Any]:
        return {
            "before_reset": self._before_reset.serialize(),
            "played": np.array(self._played, np.int32).reshape(-1, 2),
            "rng": self._rng.bit_generator.state,
            "game_frames": self._game_frames,
            "game_over": self._game_over,
        }

    def load(self, saved: dict[str, Any]) -> None:
        self._ale.restoreState(ALEState(saved["before_reset"]))
        self._new_game()
        for action, frames in saved["played"].tolist():
            self._repeat(action, frames, False)
        self._rng.bit_generator.state = saved["rng"]
        self._game_frames, self._game_over = saved["game_frames"], saved["game_over"]
