"""At the paper scale, the study files resolve to the values that the papers print."""

import pytest

from replay_study.settings import load_study

STATED = {
    ("cartpole_order", "return_then_td", "cartpole"): {
        **{"steps": 100_000, "batch_size": 32, "pool_episodes": 40, "epsilon": ((0, 0.1),)},
        **{"max_game_frames": 200, "solved_return": 199, "curve_games": 100, "sampling": "twice"},
    },
    ("cartpole_cases", "case_b", "cartpole"): {"sampling": "best_episodes", "pool_episodes": 10},
    ("atari_twice", "twice", "pong"): {
        **{"batch_size": 32, "gamma": 0.99, "pool_episodes": 40, "capacity": 10**6, "double": True},
        **{"final_games": 100, "evaluation_epsilon": 0.05, "sampling": "twice"},
    },
    ("atari_frame_skip", "ldf_iper", "qbert"): {
        **{"steps": 200 * 50_000, "evaluations": 200, "evaluation_steps": 25_000, "skip": "ldf"},
        **{"capacity": 10**6, "warmup_steps": 50_000, "random_warmup": True, "skip_frames": 4},
        **{"alpha": 0.7, "beta": ((0, 0.5), (1, 1)), "priority_epsilon": 1e-4},
        **{"skip_bonus": ((0, 1), (1, 1e-4)), "bonus_skip_frames": 21, "optimizer": "rmsprop"},
        **{"learning_rate": ((0, 0.005), (0.1, 0.00025)), "epsilon": ((0, 1), (0.1, 0.1))},
        **{"gradient_clip": "element", "gradient_limit": 5, "final_games": 200},
    },
    ("atari_frame_skip", "df_per", "qbert"): {"hidden_units": (1_024,), "long_skip_frames": 20},
    ("atari_pruning", "surprise_on_policy", "enduro"): {
        **{"steps": 10**6, "capacity": 10_000, "evaluations": 100, "evaluation_games": 5},
        **{"batch_size": 32, "steps_per_update": 1, "target_copy_steps": 2_000, "n_step": 5},
        **{"warmup_steps": 1_000, "noisy_sigma": 0.5, "gamma": 0.99, "skip_frames": 4},
        **{"learning_rate": ((0, 1e-4),), "gradient_clip": "global_norm", "gradient_limit": 10},
        **{"max_game_frames": 108_000, "clip_rewards": True, "surprise": "kl"},
    },
}


@pytest.mark.parametrize("names", STATED, ids=lambda names: names[1])
def test_stated_values(names):
    settings = load_study(names[0]).experiment(*names[1:], "paper").settings
    assert {name: getattr(settings, name) for name in STATED[names]} == STATED[names]


@pytest.mark.parametrize(
    ("study", "games"), [("atari_twice", 12), ("atari_frame_skip", 8), ("atari_pruning", 52)]
)
@pytest.mark.parametrize("scale", ["desk", "paper"])
def test_no_game_is_missing(study, games, scale):
    assert len(load_study(study).environments(scale)) == games
