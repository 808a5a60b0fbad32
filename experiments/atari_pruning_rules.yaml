title: "Unno and Tsuruoka, Figs. 2-4: eviction rules on 6 games"
extends: atari_pruning
# The paper names the first five; the sixth is our choice.
environments: [atlantis, battle_zone, defender, enduro, road_runner, seaquest]

arms:
  unrestricted: {label: Unrestricted, capacity: 1_000_000}
  fifo: {label: FIFO}
  surprise_on_policy: {label: Surprise x on-policyness, eviction: surprise_on_policy}
  reward: {label: Reward, eviction: reward}
  surprise_s: {label: Surprise+S, eviction: surprise_s}
  exploration_s: {label: Exploration+S, eviction: exploration_s}
  surprise_only: {label: Surprise alone, eviction: surprise_only}
  on_policy_only: {label: On-policyness alone, eviction: on_policy_only}
  random: {label: Random eviction, eviction: random}
  constant_weight: {label: Constant weight, eviction: constant_weight}
  # A scattered 5-step transition holds up to eight frames, and a FIFO one holds one (U7).
  fifo_equal_bytes: {label: "FIFO, 8x capacity", capacity: 80_000}
  fifo_10k: {label: "FIFO, 10,000", only_at: [quick, desk], capacity: 10_000}
  surprise_on_policy_10k:
    {label: "Surprise x on-policyness, 10,000", only_at: [quick, desk], capacity: 10_000,
     eviction: surprise_on_policy}

scales:
  desk:
    arms:
      fifo_equal_bytes: {capacity: 8_000}
  quick:
    arms:
      fifo_equal_bytes: {capacity: 800}
      fifo_10k: {capacity: 500}
      surprise_on_policy_10k: {capacity: 500}

derived:
  - kind: tsne
    arms: [unrestricted, fifo, surprise_on_policy]  # the first arm's network embeds them all
    environments: [road_runner, seaquest]
