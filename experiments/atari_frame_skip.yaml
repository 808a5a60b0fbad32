title: "Chen et al., Table 1: linear dynamic frame skip on 8 games"
environments: [seaquest, assault, asterix, qbert, space_invaders, berzerk, beam_rider, gopher]
seeds: 5

# The paper's settings, with DeepMind's DQN code where it is silent (docs/protocols.md).
base:
  steps: 10_000_000
  warmup_steps: 50_000
  random_warmup: true
  steps_per_update: 4
  target_copy_steps: 10_000
  capacity: 1_000_000
  network: nature
  hidden_units: [512]
  initialization: fan_in
  optimizer: rmsprop
  learning_rate: [[0, 0.005], [0.1, 0.00025]]
  optimizer_epsilon: 0.01
  loss_reduction: sum
  gradient_clip: element
  gradient_limit: 5
  epsilon: [[0, 1], [0.1, 0.1]]
  skip_frames: 4
  life_loss_is_terminal: true
  clip_rewards: true
  sampling: per
  alpha: 0.7
  beta: [[0, 0.5], [1, 1]]
  priority_epsilon: 1e-4
  priority_clip: 1
  curve_points: 200
  evaluations: 200
  evaluation_games: 1
  evaluation_steps: 25_000
  final_games: 200
  evaluation_epsilon: 0.05

per_environment:
  seaquest: {screenshot_at: [0.5]}

arms:
  per: {label: PER-DDQN}
  df_per: {label: DF-PER-DDQN, skip: df, hidden_units: [1024]}
  ldf_per: {label: LDF-PER-DDQN, skip: ldf}
  ldf_iper: {label: LDF-IPER-DDQN, skip: ldf, skip_bonus: &bonus [[0, 1], [1, 1e-4]]}
  fixed_skip: {label: Fixed long skip, skip: ldf_greedy}
  ldf_equal_frames: {label: LDF at PER's frames, skip: ldf, steps: null, frames: 40_000_000}
  ldf_iper_a06_b04:
    {label: "LDF-IPER (0.6, 0.4)", environments: [seaquest], skip: ldf, skip_bonus: *bonus,
     alpha: 0.6, beta: [[0, 0.4], [1, 1]]}
  ldf_iper_a05_b04:
    {label: "LDF-IPER (0.5, 0.4)", environments: [seaquest], skip: ldf, skip_bonus: *bonus,
     alpha: 0.5, beta: [[0, 0.4], [1, 1]]}
  constant_bonus:
    {label: "LDF, constant bonus", environments: [seaquest], skip: ldf, skip_bonus: *bonus,
     bonus_ignores_skip: true}

scales:
  desk:
    seeds: 2
    settings:
      steps: 100_000
      warmup_steps: 2_000
      steps_per_update: 2
      target_copy_steps: 1_000
      network: small
      hidden_units: [256]
      initialization: glorot
      optimizer: adam
      learning_rate: [[0, 2e-4], [1, 1e-5]]
      optimizer_epsilon: 3.125e-6
      loss_reduction: mean
      curve_points: 40
      curve_games: 20
      evaluations: 10
      evaluation_games: 2
      evaluation_steps: 0
      final_games: 30
      evaluation_game_frames: 18_000
    arms:
      df_per: {hidden_units: [512]}
      ldf_equal_frames: {frames: 400_000}
  quick:
    seeds: 1
    environments: [seaquest]
    settings:
      steps: 1_000
      warmup_steps: 100
      target_copy_steps: 200
      capacity: 500
      network: small
      hidden_units: [256]
      curve_points: 10
      curve_games: 2
      evaluations: 2
      evaluation_steps: 0
      final_games: 2
      evaluation_game_frames: 1_000
      compile: false
    arms:
      df_per: {hidden_units: [512]}
      ldf_equal_frames: {frames: 4_000}

derived:
  - {kind: random_play, arms: [per]}
