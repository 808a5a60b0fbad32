title: "Zhao et al., Fig. 2: replaying the best or the worst episodes"
environments: [cartpole]
seeds: 100

# The paper gives few CartPole settings; the rest are OpenAI baselines' (docs/protocols.md).
base:
  steps: 100_000
  warmup_steps: 1_000
  steps_per_update: 1
  target_copy_steps: 500
  capacity: 50_000
  hidden_units: [64]
  double: true
  learning_rate: 1e-3
  gamma: 0.99
  epsilon: 0.1
  alpha: 0.6
  beta: [[0, 0.4], [1, 1]]
  stop_when_solved: true

per_environment:
  cartpole: {max_game_frames: 200, cap_is_terminal: true, solved_return: 199}

arms:
  case_a: {label: "Case A: PER", sampling: per}
  case_b: {label: "Case B: best episodes", sampling: best_episodes, pool_episodes: 10}
  case_c: {label: "Case C: worst episodes", sampling: worst_episodes, pool_episodes: 10}
  uniform: {label: Uniform, sampling: uniform, snapshot_at: [0.2, 0.4, 0.6]}
  uniform_episodes:
    {label: Ten uniform episodes, sampling: twice, pool_episodes: 10, episode_alpha: 0}

# "Exploration 0.1" may be epsilon itself, or the share of the run over which it falls (Z7).
readings:
  falling: {gamma: 1, epsilon: [[0, 1], [0.1, 0.02]]}

scales:
  quick:
    seeds: 2
    settings: {steps: 1_500, warmup_steps: 200, capacity: 500, curve_points: 10, compile: false}
    arms:
      case_a: &full_length
        {seeds: 10, steps: 100_000, warmup_steps: 1_000, capacity: 50_000, curve_points: 100,
         compile: true}
      case_b: *full_length
      case_c: *full_length

derived:
  - {kind: effective_actions, arms: [uniform]}
  - {kind: effective_actions, arms: [uniform_falling]}
