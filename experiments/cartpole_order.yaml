title: "Zhao et al., Table 2: the order of the two draws"
extends: cartpole_cases

arms:
  return_then_td: {label: "Return, then TD error", sampling: twice}
  td_then_return: {label: "TD error, then return", sampling: twice_reversed}
  td_then_return_small:
    {label: "TD error, then return; pool of one episode", sampling: twice_reversed,
     pool_episodes: 1}

readings:
  falling: {gamma: 1, epsilon: [[0, 1], [0.1, 0.02]]}

scales:
  quick:
    arms:
      return_then_td: &full_length
        {seeds: 10, steps: 100_000, warmup_steps: 1_000, capacity: 50_000, curve_points: 100,
         compile: true}
      td_then_return: *full_length
