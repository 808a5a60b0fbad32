"""Measurements of a run in progress. None of them changes what it learns."""

import base64
import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from replay_study.batch import Batch
from replay_study.files import replacing
from replay_study.learner import Noise
from replay_study.training.agent import Agent

TOP_ERROR_SHARE = 0.3  # Zhao et al. take 300,000 of 1,000,000


def _rounded(value: float | None) -> float | None:
    """Five digits keep run files small; counts stay exact."""
    if value is None or isinstance(value, int | np.integer):
        return value and int(value)
    return float(f"{value:.5g}")


def _row_bytes(agent: Agent, run: int) -> int:
    return int(agent.buffer.size[run]) * agent.buffer.rows[run, 0].nbytes


def curve_row(agent: Agent, run: int) -> dict[str, float | None]:
    buffer, steps = agent.buffer, agent.clock.steps[run]
    row = {
        "step": steps,
        "frames": agent.clock.frames[run],
        "updates": agent.tally.updates[run],
        "games": agent.tally.games[run],
        "mean_return": agent.tally.mean_return(run),
        **agent.tally.take_means(run),
        **agent.sampler.diagnostics(run),
    }
    if buffer.frames:
        size, frames_held = buffer.size[run], len(buffer.frames[run].held())
        row |= {
            "transitions_held": size,
            "frames_held": frames_held,
            "bytes_held": frames_held * buffer.frames[run].pixels + _row_bytes(agent, run),
            "refused_share": buffer.refused[run] / steps,
            "mean_age_steps": steps - buffer.stored.born[run, :size].mean() if size else None,
        }
    return {name: _rounded(value) for name, value in row.items()}


def compressed_bytes(agent: Agent, run: int) -> int | None:
    if not agent.buffer.frames:
        return None
    return agent.buffer.frames[run].compressed_bytes() + _row_bytes(agent, run)


def screenshot(agent: Agent, run: int) -> dict[str, Any]:
    png = io.BytesIO()
    Image.fromarray(agent.environment.screen(run)).save(png, "png", optimize=True)
    return {
        "step": int(agent.clock.steps[run]),
        "score": float(agent.environment.score[run]),
        "png_base64": base64.b64encode(png.getvalue()).decode(),
    }


def top_errors(agent: Agent, runs: np.ndarray) -> dict[int, dict[str, Any]]:
    """Zhao et al.'s Fig. 6, from fresh TD errors of every transition of a whole episode."""
    noise = Noise(agent.seeds, "top errors")
    batches = [agent.learner.score_batch(runs, noise).error.copy() for _ in agent.sweep(runs)]
    found = {}
    for run in runs.tolist():
        returns = np.empty(0)
        if agent.buffer.size[run]:
            returns = agent.buffer.whole_episode_returns(run)
            errors = np.concatenate([batch[run] for batch in batches])[: len(returns)]
            returns = returns[np.argsort(-errors, kind="stable")]
            returns = returns[~np.isnan(returns)]
        values, counts = np.unique(
            returns[: round(TOP_ERROR_SHARE * len(returns))], return_counts=True
        )
        found[run] = {
            "step": int(agent.clock.steps[run]),
            "episode_returns": values.tolist(),
            "transitions": counts.tolist(),
        }
    return found


def save_snapshot(agent: Agent, run: int, path: Path) -> None:
    """The newest transitions in the buffer, oldest first, for a derived job."""
    buffer, stored = agent.buffer, agent.buffer.stored
    if not buffer.size[run]:
        return
    by_age = np.argsort(stored.born[run, : buffer.size[run]])
    slots = by_age[-agent.settings.snapshot_transitions :]
    width = len(agent.seeds)
    # Other runs' rows of these arrays are never touched, so they take no memory.
    batch = Batch(
        *(np.empty((width, len(slots), *a.shape[2:]), a.dtype) for a in agent.learner.batch)
    )
    buffer.gather(np.array([run]), np.tile(slots, (width, 1)), batch)
    with replacing(path) as stream:
        np.savez_compressed(
            stream,
            step=agent.clock.steps[run],
            observation=batch.observation[run],
            action=batch.action[run],
            n_step_reward=batch.reward[run],
            born=stored.born[run, slots],
            episode=stored.episode[run, slots],
            episode_return=buffer.whole_episode_returns(run)[slots],
        )
