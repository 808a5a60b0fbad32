title: "Zhao et al., Table 1: the number of episodes in the pool"
extends: cartpole_cases

base: {sampling: twice}

arms:
  n8: {label: N = 8, pool_episodes: 8}
  n16: {label: N = 16, pool_episodes: 16}
  n24: {label: N = 24, pool_episodes: 24}
  n32: {label: N = 32, pool_episodes: 32}
  n40: {label: N = 40, pool_episodes: 40}
  n48: {label: N = 48, pool_episodes: 48}
  plain_return: {label: "N = 40, plain return", episode_return: plain}
  merged_repeats: {label: "N = 40, repeats merged", merge_repeats: true}
  printed_weights: {label: "N = 40, weights as printed", weight_form: raw}

readings:
  falling: {gamma: 1, epsilon: [[0, 1], [0.1, 0.02]]}
