title: DQN, double DQN and sum-tree PER on CartPole
extends: cartpole_cases

arms:
  dopamine:
    label: Dopamine's DQN
    seeds: 5
    double: false
    hidden_units: [512, 512]
    observation_scale: [2.4, 5, 0.2617993878, 6.2831853072]  # the last two: pi/12 and 2 pi
    batch_size: 128
    optimizer_epsilon: 3.125e-4
    gradient_clip: none
    warmup_steps: 500
    steps_per_update: 4
    target_copy_steps: 100
    epsilon: 0.01
    stop_when_solved: false
  dqn: {label: DQN, double: false}
  ddqn: {label: Double DQN}
  per: {label: "PER, stratified", sampling: per, draws: stratified}

scales:
  quick:
    arms:
      dopamine: {seeds: 2}
