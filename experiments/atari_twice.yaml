title: "Zhao et al., Tables 3-5: twice sampling on 12 games"
environments:
  [alien, asteroids, bank_heist, breakout, centipede, crazy_climber, ms_pacman, phoenix, pong,
   private_eye, riverraid, robotank]
seeds: 5

# The paper's settings, with OpenAI baselines' where it is silent (docs/protocols.md).
base:
  steps: 50_000_000
  warmup_steps: 50_000
  steps_per_update: 4
  target_copy_steps: 40_000
  capacity: 1_000_000
  network: nature
  hidden_units: [512]
  learning_rate: 1e-4
  optimizer_epsilon: 1e-4
  epsilon: [[0, 1], [0.02, 0.1], [0.2, 0.01]]
  skip_frames: 4
  life_loss_is_terminal: true
  clip_rewards: true
  fire_on_reset: true
  alpha: 0.6
  beta: [[0, 0.4], [1, 1]]
  pool_episodes: 40
  curve_points: 400
  peak_checks: 400  # every 500,000 frames
  final_games: 100
  evaluation_epsilon: 0.05

per_environment:
  centipede: {top_errors_at: [0.2, 0.8]}
  breakout: {top_errors_at: [0.8]}
  robotank: {top_errors_at: [0.8]}

arms:
  ddqn: {label: DDQN, sampling: uniform}
  per: {label: PER, sampling: per}
  twice: {label: Twice sampling, sampling: twice, screenshot_at: [0.5, 0.7, 0.9]}

scales:
  desk:
    seeds: 2
    settings:
      steps: 200_000
      warmup_steps: 2_000
      target_copy_steps: 1_000
      network: small
      hidden_units: [256]
      learning_rate: [[0, 2e-4], [1, 1e-5]]
      optimizer_epsilon: 3.125e-6
      epsilon: [[0, 1], [0.1, 0.05]]
      curve_points: 40
      curve_games: 20
      peak_checks: 20
      final_games: 15
      evaluation_game_frames: 18_000
  quick:
    seeds: 1
    environments: [centipede]
    settings:
      steps: 1_000
      warmup_steps: 100
      target_copy_steps: 200
      capacity: 600
      network: small
      hidden_units: [256]
      epsilon: [[0, 1], [0.5, 0.1]]
      max_game_frames: 1_000
      curve_points: 10
      curve_games: 2
      peak_checks: 5
      final_games: 2
      compile: false

derived:
  - {kind: random_play, arms: [ddqn]}
