"""Lifts a user's single-run rule to the population, and checks what it returns."""

import importlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from replay_study.batch import Signals
from replay_study.errors import UserError
from replay_study.replay import REFUSED
from replay_study.rules.base import Context, Evictor, Sampler, Skipper
from replay_study.rules.user import Buffer, EvictionRule, Newcomer, Rule, SamplingRule, SkipRule
from replay_study.settings import Settings
from replay_study.settings.model import LONGEST_SKIP_FRAMES
from replay_study.streams import generators


def _load(path: str, base: type, study_folder: Path) -> Any:
    module, _, name = path.partition(":")
    if str(study_folder) not in sys.path:
        sys.path.insert(0, str(study_folder))
    rule = getattr(importlib.import_module(module), name, None)
    if not (isinstance(rule, type) and issubclass(rule, base)):
        raise UserError(f"{path} is not a subclass of replay_study.rules.user.{base.__name__}")
    if missing := getattr(rule, "__abstractmethods__", None):
        raise UserError(f"{path} must define {min(missing)}()")
    return rule


def _of_run(signals: Signals, run: int) -> Signals:
    return Signals(*(column[run].copy() for column in signals))


def _is_index(value: Any, limit: int) -> bool:
    return isinstance(value, int | np.integer) and bool(0 <= value < limit)


def _pair(answer: Any) -> tuple[Any, Any]:
    """What a method returned, or two Nones that fail the caller's checks."""
    is_pair = isinstance(answer, tuple | list) and len(answer) == 2
    return (answer[0], answer[1]) if is_pair else (None, None)


def _own_attributes(rule: Rule) -> dict[str, Any]:
    """A column kept under the rule's own name must stay a live view, so it is not saved."""
    cells = rule.buffer.action if hasattr(rule, "buffer") else None
    return {
        name: value
        for name, value in vars(rule).items()
        if name not in (*Rule.GIVEN, "newcomer_signals")
        and not (isinstance(value, np.ndarray) and np.may_share_memory(value, cells))
    }


class _Lifted:
    """Saves whatever attributes the user's rules have."""

    rules: list[Any]

    @property
    def attributes(self) -> list[dict[str, Any]]:
        return [_own_attributes(rule) for rule in self.rules]

    @attributes.setter
    def attributes(self, saved: list[dict[str, Any]]) -> None:
        for rule, values in zip(self.rules, saved, strict=True):
            vars(rule).update(values)


class _LiftedBufferRule(_Lifted):
    def _create(self, context: Context, decision: str, base: type, study_folder: Path) -> None:
        self.name = getattr(context.settings, decision)
        rule = _load(self.name, base, study_folder)
        self.rules = [
            rule(context.settings, rng, Buffer(context.buffer, run))
            for run, rng in enumerate(generators(context.seeds, decision))
        ]

    def added(self, runs: np.ndarray, slots: np.ndarray) -> None:
        for run in runs.tolist():
            self.rules[run].added(int(slots[run]))

    def update(self, runs: np.ndarray, slots: np.ndarray, signals: Signals) -> None:
        for run in runs.tolist():
            self.rules[run].update(slots[run].copy(), _of_run(signals, run))


class UserSampler(_LiftedBufferRule, Sampler):
    STATE = ("attributes",)

    def __init__(self, context: Context, study_folder: Path) -> None:
        super().__init__(context)
        self._create(context, "sampling", SamplingRule, study_folder)

    def ready(self, runs: np.ndarray) -> np.ndarray:
        ready = runs[[bool(self.rules[run].ready()) for run in runs.tolist()]]
        return runs if len(ready) == len(runs) else ready

    def draw(self, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        batch_size = self.slots.shape[1]
        for run in runs.tolist():
            drawn = _pair(self.rules[run].draw(batch_size, float(self.context.progress[run])))
            if any(np.shape(part) != (batch_size,) for part in drawn):
                raise UserError(f"{self.name}.draw must return {batch_size} slots and weights")
            if np.asarray(drawn[0]).dtype.kind not in "iu":
                raise UserError(f"{self.name}.draw must return whole numbers as slots")
            self.slots[run], self.weights[run] = drawn
        slots, weights = self.slots[runs], self.weights[runs]
        if ((slots < 0) | (slots >= self.buffer.size[runs, None])).any():
            raise UserError(f"{self.name}.draw returned a slot outside 0 to buffer.size - 1")
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise UserError(f"{self.name}.draw returned a weight that is negative or not finite")
        return self.slots, self.weights


class UserEvictor(_LiftedBufferRule, Evictor):
    STATE = ("attributes",)

    def __init__(self, context: Context, study_folder: Path) -> None:
        super().__init__(context)
        self._create(context, "eviction", EvictionRule, study_folder)
        self.scores_newcomers = self.rules[0].scores_newcomers

    def victim(self, runs: np.ndarray, signals: Signals) -> np.ndarray:
        buffer = self.buffer
        for run in runs.tolist():
            rule = self.rules[run]
            if self.scores_newcomers:
                rule.newcomer_signals = _of_run(signals, run)
            if buffer.size[run] == buffer.capacity:
                cells = (getattr(buffer.newcomer, name)[run].item() for name in Newcomer._fields)
                slot = rule.victim(Newcomer(*cells))
                if slot is not None and not _is_index(slot, buffer.capacity):
                    raise UserError(f"{self.name}.victim returned {slot!r}, not a slot or None")
                self.victims[run] = REFUSED if slot is None else slot
        return self.victims


class UserSkipper(_Lifted, Skipper):
    STATE = ("attributes",)

    def __init__(
        self,
        settings: Settings,
        actions: int,
        seeds: Sequence[int],
        purpose: str,
        study_folder: Path,
    ) -> None:
        super().__init__(settings, actions, len(seeds))
        rule = _load(settings.skip, SkipRule, study_folder)
        self.rules = [rule(settings, rng, actions) for rng in generators(seeds, purpose)]
        self.outputs = self.rules[0].outputs()
        self._action = np.zeros(len(seeds), np.int64)

    def decode(
        self, runs: np.ndarray, choice: np.ndarray, q: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        for run in runs.tolist():
            answer = self.rules[run].decode(int(choice[run]), q[run].copy())
            action, skip = _pair(answer)
            if not (
                _is_index(action, self.actions)
                and _is_index(skip, LONGEST_SKIP_FRAMES + 1)
                and skip
            ):
                raise UserError(
                    f"{self.settings.skip}.decode returned {answer!r}; give an action "
                    f"below {self.actions} and a skip of 1 to {LONGEST_SKIP_FRAMES} whole frames"
                )
            self._action[run], self.skip[run] = action, skip
        return self._action, self.skip
