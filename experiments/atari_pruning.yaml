title: "Unno and Tsuruoka, Fig. 1: pruning Rainbow's buffer on 52 games"
# The paper does not list its games. These are the usual 57 less Montezuma's Revenge, Pitfall,
# Private Eye, Solaris and Venture.
environments:
  [alien, amidar, assault, asterix, asteroids, atlantis, bank_heist, battle_zone, beam_rider,
   berzerk, bowling, boxing, breakout, centipede, chopper_command, crazy_climber, defender,
   demon_attack, double_dunk, enduro, fishing_derby, freeway, frostbite, gopher, gravitar, hero,
   ice_hockey, jamesbond, kangaroo, krull, kung_fu_master, ms_pacman, name_this_game, phoenix,
   pong, qbert, riverraid, road_runner, robotank, seaquest, skiing, space_invaders, star_gunner,
   surround, tennis, time_pilot, tutankham, up_n_down, video_pinball, wizard_of_wor, yars_revenge,
   zaxxon]
seeds: 5

# Table A.1, with PFRL's Rainbow example where it is silent (docs/protocols.md).
base:
  steps: 1_000_000
  warmup_steps: 1_000
  steps_per_update: 1
  target_copy_steps: 2_000
  capacity: 10_000
  network: nature
  hidden_units: [512]
  initialization: pfrl
  dueling: true
  noisy_sigma: 0.5
  atoms: 51
  n_step: 5
  epsilon: 0
  learning_rate: 1e-4
  optimizer_epsilon: 1.5e-4
  gradient_clip: global_norm
  gradient_limit: 10
  skip_frames: 4
  life_loss_is_terminal: true
  clip_rewards: true
  sampling: per
  draws: distinct
  alpha: 0.5
  beta: [[0, 0.4], [1, 1]]
  priority_epsilon: 0.01
  priority_clip: 1
  evaluations: 100
  evaluation_games: 5
  final_games: 5
  snapshot_transitions: 10_000

# Fig. 4's two games, which the paper does not name.
per_environment:
  road_runner: &snapshots {snapshot_at: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]}
  seaquest: *snapshots

arms:
  unrestricted: {label: Unrestricted, capacity: 1_000_000}
  fifo: {label: FIFO}
  surprise_on_policy: {label: Surprise x on-policyness, eviction: surprise_on_policy}

scales:
  desk:
    seeds: 1
    settings:
      steps: 100_000
      warmup_steps: 200
      steps_per_update: 2
      capacity: 1_000
      network: small
      hidden_units: [256]
      curve_points: 40
      curve_games: 20
      evaluations: 5
      evaluation_games: 3
      final_games: 10
      evaluation_game_frames: 18_000
      snapshot_transitions: 1_000
  quick:
    seeds: 1
    environments: [seaquest]
    settings:
      steps: 1_000
      warmup_steps: 100
      steps_per_update: 4
      target_copy_steps: 200
      capacity: 100
      network: small
      hidden_units: [256]
      curve_points: 10
      curve_games: 2
      evaluations: 2
      evaluation_games: 1
      final_games: 2
      evaluation_game_frames: 1_000
      snapshot_transitions: 50
      compile: false

derived:
  - {kind: random_play, arms: [fifo]}
