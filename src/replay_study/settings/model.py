"""Every setting of a run. A step is one decision, a frame one tick of the emulator."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from replay_study.errors import UserError, unknown

LONGEST_SKIP_FRAMES = 1_000
EPISODE_SAMPLERS = ("twice", "twice_reversed", "best_episodes", "worst_episodes")
RULE_NAMES = {
    "sampling": ("uniform", "per", *EPISODE_SAMPLERS),
    "eviction": (
        "fifo",
        "reward",
        "surprise_s",
        "exploration_s",
        "surprise_on_policy",
        "surprise_only",
        "on_policy_only",
        "constant_weight",
        "random",
    ),
    "skip": ("fixed", "df", "ldf", "ldf_greedy"),
}


class Unhashed:
    """Marks a setting that changes speed or rounding only: recorded, but not in a run's name."""


@dataclass(frozen=True)
class AddedLater:
    """Marks a new setting. At `neutral`, the behaviour before it, it stays out of run names."""

    neutral: Any


def _whole_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a whole number")
    return value


def _as_knots(value: Any) -> Any:
    return [(0, value)] if isinstance(value, int | float | str) else value


def _rising_knots(knots: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
    shares = [share for share, _ in knots]
    if not shares or shares[0] != 0 or shares != sorted(set(shares)):
        raise ValueError("should be a number, or [share of the run, value] pairs rising from 0")
    return knots


Count = Annotated[int, BeforeValidator(_whole_number), Field(ge=0, le=2_000_000_000)]
Positive = Annotated[Count, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(gt=0)]
# Piecewise linear in the share of the budget spent, so it scales with the run's length.
Schedule = Annotated[
    tuple[tuple[Share, Annotated[float, Field(ge=0)]], ...],
    BeforeValidator(_as_knots),
    AfterValidator(_rising_knots),
]


def _setting(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class Settings(BaseModel):
    """All that defines a run except its environment and seed."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True
    )

    # Budget
    steps: Positive | None = _setting(100_000, "Budget in decisions; null if `frames` is set.")
    frames: Positive | None = _setting(None, "Budget in frames; schedules then follow frames.")
    warmup_steps: Count = _setting(1_000, "Steps before the first update.")
    random_warmup: bool = _setting(False, "Act at random during the warm-up.")
    steps_per_update: Positive = _setting(1, "Steps between updates.")
    target_copy_steps: Positive = _setting(500, "Steps between copies to the target network.")
    solved_return: float | None = _setting(None, "Training-curve value that counts as converged.")
    stop_when_solved: bool = _setting(False, "End a run once it has converged.")

    # Environment
    max_game_frames: Positive = _setting(108_000, "Cap on a training game, no-ops aside.")
    cap_is_terminal: bool = _setting(False, "Do not bootstrap at that cap.")
    life_loss_is_terminal: bool = _setting(False, "A lost life ends a training episode.")
    clip_rewards: bool = _setting(False, "Learn from the sign of each step's summed reward.")
    max_noops: Count = _setting(30, "Atari games start after 1 to this many no-ops.", le=1_000)
    fire_on_reset: bool = _setting(False, "Press FIRE at an episode's start, if it is action 1.")
    sticky_probability: Share = _setting(0, "Chance that a frame repeats the previous action.")
    observation_scale: tuple[Amount, ...] = _setting((), "Divisors of a vector observation.")

    # Agent
    network: Literal["mlp", "small", "nature"] = _setting("mlp", "The network's trunk.")
    hidden_units: tuple[Annotated[Positive, Field(le=16_384)], ...] = _setting(
        (64,), "Widths of the hidden layers; per stream if dueling.", min_length=1
    )
    initialization: Literal["glorot", "fan_in", "pfrl"] = _setting("glorot", "Initial weights.")
    double: bool = _setting(True, "Double Q-learning targets.")
    dueling: bool = _setting(False, "Value and advantage streams.")
    noisy_sigma: Share = _setting(0, "Initial scale of factorized noise; 0 for none.")
    atoms: Positive = _setting(1, "Atoms of the return distribution; 1 for plain Q.", le=501)
    value_limit: Amount = _setting(10, "The atoms span minus to plus this value.")
    n_step: Positive = _setting(1, "Steps summed in a target.", le=100)
    gamma: Share = _setting(0.99, "Discount.")
    discount_frames: Positive | None = _setting(
        None, "Apply gamma once per this many frames; null for once per decision."
    )
    epsilon: Schedule = _setting(0.1, "Chance of a random action in training.")

    # Optimizer
    batch_size: Positive = _setting(32, "Transitions per update.", le=4_096)
    optimizer: Literal["adam", "rmsprop"] = _setting("adam", "RMSProp is centred, decay 0.95.")
    learning_rate: Schedule = _setting(1e-3, "Step size.")
    optimizer_epsilon: Amount = _setting(1e-8, "Outside Adam's root; inside RMSProp's.")
    loss_reduction: Literal["mean", "sum"] = _setting("mean", "Over the batch.")
    gradient_clip: Literal["none", "tensor_norm", "global_norm", "element"] = _setting(
        "tensor_norm", "What `gradient_limit` bounds."
    )
    gradient_limit: Amount = _setting(10, "Largest gradient norm or element.")

    # Sampling
    capacity: Positive = _setting(50_000, "Transitions that the buffer holds.", le=100_000_000)
    sampling: str = _setting("uniform", "Sampling rule: a name, or `module:Class`.")
    draws: Literal["independent", "stratified", "distinct"] = _setting(
        "independent", "How `per` draws a batch."
    )
    alpha: Share = _setting(0.6, "Exponent of a transition's priority.")
    beta: Schedule = _setting(((0, 0.4), (1, 1)), "Exponent of the importance weights.")
    priority_epsilon: Amount = _setting(1e-6, "Added to every priority.", ge=1e-12)
    priority_clip: Amount | None = _setting(None, "Largest error that enters a priority.")
    weight_scale: Literal["pool", "batch"] = _setting(
        "pool", "Weights are divided by the largest in the batch, or in the pool drawn from."
    )
    weight_form: Literal["probability", "raw"] = _setting(
        "probability", "`raw` leaves alpha out of the weights, as Zhao et al. print them."
    )
    skip_bonus: Schedule = _setting(0, "IPER's c.")
    bonus_ignores_skip: bool = _setting(False, "Add c itself, not c k / `bonus_skip_frames`.")
    bonus_skip_frames: Positive = _setting(21, "IPER's k_max.")
    pool_episodes: Positive = _setting(40, "Episodes in the first draw (N).", le=10_000)
    episode_alpha: Share = _setting(0.6, "Exponent of an episode's priority; 0 draws uniformly.")
    episode_return: Literal["discounted", "plain"] = _setting("discounted", "Ranks episodes.")
    merge_repeats: bool = _setting(False, "An episode drawn twice enters the pool once.")

    # Eviction and skip
    eviction: str = _setting("fifo", "Eviction rule: a name, or `module:Class`.")
    surprise: Literal["kl", "cross_entropy"] = _setting("kl", "Both are |TD error| if atoms is 1.")
    skip: str = _setting("fixed", "Skip rule: a name, or `module:Class`.")
    skip_frames: Positive = _setting(1, "The fixed skip; DF's and LDF's shortest.", le=500)
    long_skip_frames: Positive = _setting(20, "DF's long skip.", le=500)
    rule_options: dict[str, float | str | bool] = _setting({}, "Passed to your own rules.")

    # Measurement
    curve_points: Positive = _setting(100, "Rows of the learning curve.", le=10_000)
    curve_games: Positive = _setting(100, "Training games averaged in the curve.", le=10_000)
    evaluations: Count = _setting(0, "Evaluations spread evenly over the run.", le=10_000)
    evaluation_games: Positive = _setting(5, "Fewest games in each of them.")
    evaluation_steps: Count = _setting(0, "Fewest steps in each of them; games are played out.")
    final_games: Positive = _setting(10, "Games played by the last and the peak network.")
    peak_checks: Count = _setting(0, "Times a network may become the peak one.", le=10_000)
    evaluation_epsilon: Share = _setting(0, "Chance of a random action in evaluation.")
    evaluation_game_frames: Positive | None = _setting(
        None, "Cap on an evaluation game; null for `max_game_frames`."
    )
    screenshot_at: tuple[Share, ...] = _setting((), "Shares of the run at which to save a screen.")
    top_errors_at: tuple[Share, ...] = _setting((), "When to record Zhao et al.'s Fig. 6.")
    snapshot_at: tuple[Share, ...] = _setting((), "When to keep the buffer for a derived job.")
    snapshot_transitions: Positive = _setting(50_000, "The newest this many are kept.")

    # Execution
    device: Annotated[Literal["cpu", "cuda"], Unhashed] = _setting("cpu", "Where networks run.")
    precision: Annotated[Literal["auto", "fp32", "bf16"], Unhashed] = _setting(
        "auto", "`auto` is bf16 for pixels on hardware that has it."
    )
    compile: Annotated[bool, Unhashed] = _setting(True, "Compile the networks and the update.")
    cache_target: Annotated[bool | None, Unhashed] = _setting(
        None, "Keep the target trunk's output per transition; null for where it pays."
    )
    compress_frames: Annotated[bool | None, Unhashed] = _setting(
        None, "Store frames with zstd; null for buffers above 800 MB."
    )
    emulator_workers: Annotated[bool | None, Unhashed] = _setting(
        None, "One process per emulator; null for populations on a GPU."
    )
    checkpoint_seconds: Annotated[Amount, Unhashed] = _setting(300, "Time between checkpoints.")

    @property
    def budget(self) -> int:
        """The run's length, in frames if `frames` is set and otherwise in steps."""
        return self.frames or self.steps or 0

    @property
    def most_steps(self) -> int:
        """The steps that the budget allows at the shortest regular skip."""
        return self.steps or -(-self.budget // self.skip_frames)

    @property
    def fires_every_life(self) -> bool:
        return self.fire_on_reset and self.life_loss_is_terminal

    @property
    def evaluation_cap_frames(self) -> int:
        return self.evaluation_game_frames or self.max_game_frames

    @property
    def user_rules(self) -> list[str]:
        """The `module:Class` paths among the three rules."""
        return [name for name in (self.sampling, self.eviction, self.skip) if ":" in name]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for decision, names in RULE_NAMES.items():
            name = getattr(self, decision)
            if name not in names and not re.fullmatch(r"\w+(\.\w+)*:\w+", name):
                raise unknown(f"{decision} rule", name, names)
        conflicts = {
            "give the budget in steps or in frames, and set the other to null": (
                (self.steps is None) == (self.frames is None)
            ),
            f"capacity ({self.capacity}) is smaller than warmup_steps ({self.warmup_steps})": (
                self.capacity < self.warmup_steps
            ),
            f"capacity ({self.capacity}) is smaller than batch_size ({self.batch_size})": (
                self.capacity < self.batch_size
            ),
            f"warmup_steps ({self.warmup_steps}) leaves none of the budget for learning": (
                self.warmup_steps >= self.most_steps
            ),
            f"sampling {self.sampling!r} draws whole episodes, which eviction "
            f"{self.eviction!r} would break up; use eviction 'fifo'": (
                self.sampling in EPISODE_SAMPLERS and self.eviction != "fifo"
            ),
            f"draws {self.draws!r} applies to sampling 'per' only": (
                self.draws != "independent" and self.sampling in EPISODE_SAMPLERS
            ),
            "epsilon and beta must stay between 0 and 1": any(
                value > 1 for _, value in self.epsilon + self.beta
            ),
            "weight_form 'raw' needs alpha above 0": self.weight_form == "raw" and self.alpha == 0,
        }
        for message, found in conflicts.items():
            if found:
                raise UserError(message)
        return self


def explain(error: ValidationError, known: list[str]) -> UserError:
    """Pydantic's first complaint, as one line."""
    first = error.errors()[0]
    if first["type"] == "extra_forbidden":
        return unknown("setting", first["loc"][-1], known)
    place = ".".join(str(part) for part in first["loc"])
    reason = first["msg"].removeprefix("Value error, ")
    given = "" if first["type"] == "missing" else f" (got {repr(first['input'])[:60]})"
    return UserError(f"{place}: {reason}{given}" if place else reason + given)


def make_settings(values: dict[str, Any]) -> Settings:
    """Validate `values`, raising a one-line `UserError`."""
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise explain(error, list(Settings.model_fields)) from None


def environment_kind(env: str) -> Literal["cartpole", "atari", "gymnasium"]:
    """ROM names are lower case with underscores; any other name is a Gymnasium id."""
    if env == "cartpole":
        return "cartpole"
    return "atari" if re.fullmatch(r"[a-z0-9_]+", env) else "gymnasium"
