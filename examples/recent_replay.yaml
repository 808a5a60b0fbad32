title: Replaying recent transitions more often
extends: cartpole_cases
baselines: [uniform]
seeds: 20

arms:
  recent:
    label: Recent first
    sampling: recent:Recent  # recent.py, beside this file
    rule_options: {mean_age_steps: 5_000}
