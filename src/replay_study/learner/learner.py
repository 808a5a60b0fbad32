"""One learner for a population of runs, with NumPy arrays on the outside."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils import _pytree as pytree

from replay_study.batch import Batch, Signals
from replay_study.learner import passes
from replay_study.learner.hardware import choose_precision
from replay_study.learner.losses import Transitions
from replay_study.learner.network import Network, Weights
from replay_study.learner.noise import Noise
from replay_study.learner.program import Program, Shared, can_compile
from replay_study.settings import Settings
from replay_study.settings.sizes import cached_slots, uses_threads
from replay_study.streams import generators


class _Stage:
    """The arrays of one batch size: transitions and noise in, signals and features out."""

    def __init__(self, learner: Learner, observation: np.ndarray, batch_size: int) -> None:
        network, share = learner.network, learner.share
        shape = (len(observation), batch_size)
        kind = torch.from_numpy(observation).dtype
        stacks = [share((*shape, *observation.shape[1:]), kind) for _ in range(2)]
        parts: list[Any] = [*stacks, share(shape, torch.int32), share(shape), share(shape)]
        self.transitions = Transitions(*parts)
        self.noise = share((shape[0], 3, network.noise_size))
        self.outputs = (share(shape), share(shape), share((*shape, network.outputs)))
        self.features = learner.blank_features(batch_size)
        self.batch = Batch(*(part.array for part in parts))
        error, kl, q = (output.array for output in self.outputs)
        self.signals = Signals(error, kl, q, self.batch.action)


def _as_array(tensor: Tensor) -> np.ndarray:
    return (tensor.view(torch.int16) if tensor.dtype == torch.bfloat16 else tensor).cpu().numpy()


class Learner:
    """Fill `batch` or `newcomers`, then call a method. Results last until its next call."""

    STATE = ("tensors", "noise_streams")

    def __init__(
        self, settings: Settings, observation: np.ndarray, outputs: int, seeds: Sequence[int]
    ) -> None:
        """`observation` [R, ...] gives shape and type only."""
        self.precision = choose_precision(settings)
        self.compiled = settings.compile and can_compile()
        self.network = network = Network(settings, observation.shape[1:], outputs, self.compiled)
        self.noise = Noise(seeds, "noise", ahead=uses_threads(settings) and network.noise_size > 0)
        self._device, self._width = torch.device(settings.device), len(seeds)
        self._low = torch.bfloat16 if self.precision == "bf16" else torch.float32
        self.state = state = self._initial_state(seeds)
        self._peak = _copy(state.online) if settings.peak_checks else {}

        self._replayed = replayed = _Stage(self, observation, settings.batch_size)
        self._new = new = _Stage(self, observation, 1)
        self.batch, self.newcomers = replayed.batch, new.batch
        self.signals, self.newcomer_signals = replayed.signals, new.signals
        self._observation = self.share(observation.shape, torch.from_numpy(observation).dtype)
        self._acting_noise = self.share((self._width, 1, network.noise_size))
        self._q = self.share((self._width, outputs))
        self._importance = self.share(self.batch.reward.shape)
        self._slots = self.share(self.batch.reward.shape, torch.int64)
        self._controls = self.share((2, self._width))
        self._learning_rate, self._active = self._controls.array
        self._active_runs = np.empty(0, np.int64)
        # The target trunk is fixed between copies, so its output per slot can be kept.
        self.caches_target = cached_slots(settings) > 0
        self._cache = self.blank_features(cached_slots(settings))

        def program(function: Any, inputs: Any, outputs: Any, hot: bool = True) -> Program:
            return Program(partial(function, network), inputs, outputs, hot and self.compiled)

        def scorer(stage: _Stage, hot: bool) -> Program:
            inputs = (state.online, state.target, stage.transitions, stage.noise)
            return program(passes.score, inputs, (stage.outputs, stage.features), hot)

        def embedder(stage: _Stage, hot: bool) -> Program:
            inputs = (state.target, stage.transitions.next_observation)
            return program(passes.embed, inputs, (stage.features,), hot)

        acting = (self._observation, self._acting_noise)
        cache = (self._cache, self._slots) if self.caches_target else ()
        learning = (state, replayed.transitions, self._importance, cache, replayed.noise)
        self._act = program(passes.act, (state.online, *acting), (self._q,))
        self._act_at_peak = program(passes.act, (self._peak, *acting), (self._q,))
        self._update = program(passes.update, (*learning, self._controls), (replayed.outputs,))
        self._score_new, self._score_batch = scorer(new, True), scorer(replayed, False)
        self._embed_new, self._embed_batch = embedder(new, True), embedder(replayed, False)

    def share(self, shape: Sequence[int], dtype: torch.dtype = torch.float32) -> Shared:
        return Shared(shape, dtype, self._device)

    def blank_features(self, count: int) -> Tensor:
        shape = (self._width, count, self.network.features)
        return torch.zeros(shape, dtype=self._low, device=self._device)

    def _initial_state(self, seeds: Sequence[int]) -> passes.State:
        network = self.network
        drawn = [dict(network.initial_weights(rng)) for rng in generators(seeds, "weights")]
        weights, online = {}, {}
        for name in drawn[0]:
            values = np.ascontiguousarray([run[name] for run in drawn], np.float32)
            weights[name] = online[name] = torch.tensor(values, device=self._device)
            if network.allows_bf16(name):
                online[name] = weights[name].to(self._low)
        first, second = ({n: torch.zeros_like(w) for n, w in weights.items()} for _ in range(2))
        corrections = torch.zeros((2, len(seeds)), device=self._device)
        return passes.State(weights, online, _copy(online), (first, second), corrections)

    def q(self, runs: np.ndarray, observation: np.ndarray, noise: Noise) -> np.ndarray:
        """Q-values [R, O] of `observation` [R, ...], with noise from the given streams."""
        self._observation.array[...] = observation
        if self.network.noise_size:
            noise.fill(self._acting_noise.array, runs)
        self._act.run()
        return self._q.array

    def update(
        self, runs: np.ndarray, slots: np.ndarray, weights: np.ndarray, learning_rate: np.ndarray
    ) -> Signals:
        """One gradient step on `batch`, drawn from `slots` with `weights`, both [R, B]."""
        if runs is not self._active_runs:
            self._active[:] = 0
            self._active[runs] = 1
            self._active_runs = runs
        self._learning_rate[...] = learning_rate
        self._importance.array[...] = weights
        if self.caches_target:
            self._slots.array[...] = slots
        if self.network.noise_size:
            self.noise.fill(self._replayed.noise.array, runs)
        self._update.run()
        return self.signals

    def score_newcomers(self, runs: np.ndarray) -> Signals:
        """Signals [R, 1] of `newcomers`. Also does the work of `embed_newcomers`."""
        self.noise.fill(self._new.noise.array, runs)
        self._score_new.run()
        return self.newcomer_signals

    def score_batch(self, runs: np.ndarray, noise: Noise) -> Signals:
        """Signals of `batch`, without learning from it."""
        noise.fill(self._replayed.noise.array, runs)
        self._score_batch.run()
        return self.signals

    def embed_newcomers(self) -> None:
        self._embed_new.run()

    def cache_newcomers(self, runs: np.ndarray, slots: np.ndarray) -> None:
        """Keep the target features of the newcomers just embedded, which went to `slots` [R]."""
        for run in runs.tolist():
            self._cache[run, int(slots[run])] = self._new.features[run, 0]

    def embed_batch(self) -> Tensor:
        """The target trunk's features [R, B, F] of `batch.next_observation`."""
        self._embed_batch.run()
        return self._replayed.features

    def cache_batch(self, first_slot: int) -> None:
        """Keep the target features of `batch`, which holds the slots from `first_slot` on."""
        kept = self._cache[:, first_slot : first_slot + self.batch.reward.shape[1]]
        kept.copy_(self.embed_batch()[:, : kept.shape[1]])

    def copy_target(self) -> None:
        _assign(self.state.target, self.state.online)

    def keep_peak(self, run: int) -> None:
        for name, weight in self._peak.items():
            weight[run] = self.state.online[name][run]

    @contextmanager
    def using_peak(self) -> Iterator[None]:
        """Act with each run's peak network. The learned state is not touched."""
        latest, self._act = self._act, self._act_at_peak
        try:
            yield
        finally:
            self._act = latest

    def weights_of(self, run: int) -> dict[str, np.ndarray]:
        return {name: _as_array(weight[run]) for name, weight in self.state.weights.items()}

    def load_weights(self, run: int, weights: Mapping[str, np.ndarray]) -> None:
        """Set one run's online and target networks."""
        for copy in (self.state.weights, self.state.online, self.state.target):
            for name, weight in copy.items():
                weight[run] = torch.from_numpy(weights[name])

    @property
    def noise_streams(self) -> list[np.random.Generator]:
        return self.noise.positions

    @noise_streams.setter
    def noise_streams(self, positions: list[np.random.Generator]) -> None:
        self.noise.positions = positions

    def _saved(self) -> list[Tensor]:
        found = pytree.tree_leaves((self.state, self._peak, self._cache))
        return list({id(tensor): tensor for tensor in found}.values())

    @property
    def tensors(self) -> list[np.ndarray]:
        return [_as_array(tensor) for tensor in self._saved()]

    @tensors.setter
    def tensors(self, arrays: list[np.ndarray]) -> None:
        for tensor, array in zip(self._saved(), arrays, strict=True):
            if array.size:
                tensor.copy_(torch.from_numpy(array).view(tensor.dtype))


def _copy(weights: Weights) -> Weights:
    return {name: weight.clone() for name, weight in weights.items()}


def _assign(weights: Weights, source: Weights) -> None:
    for name, weight in weights.items():
        weight.copy_(source[name])
