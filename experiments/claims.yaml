# Every claim of the three papers, with the one comparison that decides it. This file was fixed
# before the runs; docs/report.md explains the statistics, and analysis/verdicts.py applies them.
#
# A claim compares `arm` with `control` on one `measure`, and says which way the difference goes.
#   statistic  mean; iqm, the interquartile mean of per-game differences; or share, the share of
#              games won, ties dropped (sign test)
#   margin     in the measure's unit; relative_margin is a share of the control's own score
#   rule       difference: "supported" or "contradicted" when the Holm-corrected two-sided p is
#                below alpha; "no meaningful effect", which wins over both, when the interval lies
#                within the margin; otherwise "inconclusive"
#              no_loss: the same test against minus the margin, with no "no meaningful effect"
#   gate       what the baselines must show first, or the claim is "not tested"
# Holm's correction runs within a family and a reading, and counts claims that were not tested.
# A CartPole claim gets a verdict under each reading; where they differ, and either is "supported"
# or "contradicted", it "depends on the reading". With one reading missing it is "inconclusive".

rules:
  alpha: 0.05
  # Seeds are the unit when every arm has this many on every game; otherwise games are, paired.
  # With fewer units of both kinds there is no interval, and the claim is "not tested".
  fewest_units: 5
  # Of the games that a claim names, this share must have runs of both arms.
  fewest_games_share: 0.666
  readings: {"": constant epsilon, _falling: falling epsilon}

gates:
  # The baseline's last network beats our random play (one-sided Welch test over games played,
  # p below alpha) on this share of all the study's games; a game not yet run counts against it.
  per_learns: {kind: beats_random, arm: per, share: 0.666}
  # FIFO's last network falls below the unrestricted one by this share of the latter's score
  # (interquartile means over games). Otherwise pruning has nothing to recover.
  fifo_loses: {kind: falls_below, arm: fifo, control: unrestricted, share: 0.1}

claims:
  # Zhao, Liu, Zhao and Tang (2019), CartPole
  - {<<: &zhao_cartpole {paper: zhao, family: zhao_cartpole, rule: difference, statistic: mean},
     id: 1, where: Sec. 2.1, text: High-return episodes hold more effective actions,
     study: cartpole_cases, arm: uniform, measure: agreement_gap, direction: higher, margin: 1}
  - {<<: *zhao_cartpole, id: 2, where: Fig. 2, text: Best episodes (B) converge before PER (A),
     study: cartpole_cases, arm: case_b, control: case_a, measure: capped_steps,
     direction: lower, margin: 2_000}
  - {<<: *zhao_cartpole, id: 3, where: Fig. 2, text: Best episodes (B) swing less than PER (A),
     study: cartpole_cases, arm: case_b, control: case_a, measure: largest_fall,
     direction: lower, margin: 5}
  - {<<: *zhao_cartpole, id: 4, where: Fig. 2, text: Worst episodes (C) fail where PER converges,
     study: cartpole_cases, arm: case_c, control: case_a, measure: solved,
     direction: lower, margin: 5}
  - {<<: *zhao_cartpole, id: 5, where: Table 1, text: A pool of 40 episodes converges before 8,
     study: cartpole_pool_size, arm: n40, control: n8, measure: capped_steps,
     direction: lower, margin: 2_000}
  - {<<: *zhao_cartpole, id: 6, where: Table 1, text: A pool of 40 episodes converges before 48,
     study: cartpole_pool_size, arm: n40, control: n48, measure: capped_steps,
     direction: lower, margin: 500}
  - {<<: *zhao_cartpole, id: 7, where: Table 2, text: Return first converges before TD error first,
     study: cartpole_order, arm: return_then_td, control: td_then_return, measure: capped_steps,
     direction: lower, margin: 2_000}
  - {paper: zhao, id: 8, where: Table 1, text: Run time grows with the pool,
     study: cartpole_pool_size,
     untested: "run time belongs to an implementation, and ours never copies the pool"}

  # Zhao et al., Atari
  - {<<: &zhao_atari {paper: zhao, family: zhao_atari, rule: difference, statistic: mean,
                      study: atari_twice, gate: per_learns, direction: higher},
     id: 9, where: Fig. 6, text: Most large TD errors lie in low-return episodes,
     arm: per, measure: low_return_excess, environments: [centipede, breakout, robotank], margin: 5}
  - {<<: *zhao_atari, id: 10, where: Fig. 7, text: Twice sampling learns faster than PER,
     arm: twice, control: per, measure: training_area, statistic: iqm, relative_margin: 0.05}
  - {<<: *zhao_atari, id: 11, where: Fig. 7, text: Twice sampling learns faster than DDQN,
     arm: twice, control: ddqn, measure: training_area, statistic: iqm, relative_margin: 0.05}
  - {<<: *zhao_atari, id: 12, where: Table 3, text: Twice sampling scores above PER,
     arm: twice, control: per, measure: peak_score, relative_margin: 0.05}
  - {<<: *zhao_atari, id: 13, where: Table 3, text: Twice sampling scores above DDQN,
     arm: twice, control: ddqn, measure: peak_score, relative_margin: 0.05}

  # Chen, Zhang, Zhang, Liu, Wu and Yan (2019)
  - {<<: &chen {paper: chen, family: chen_scores, rule: difference, statistic: iqm,
                study: atari_frame_skip, gate: per_learns, direction: higher,
                measure: last_score, relative_margin: 0.05},
     id: 14, where: Table 1, text: LDF-IPER scores above PER, arm: ldf_iper, control: per}
  - {<<: *chen, id: 15, where: Table 1, text: LDF-IPER scores above LDF-PER,
     arm: ldf_iper, control: ldf_per}
  - {<<: *chen, id: 16, where: Table 1, text: LDF-PER scores above PER, arm: ldf_per, control: per}
  - {<<: *chen, id: 17, where: Table 1, text: LDF-PER scores above DF-PER,
     arm: ldf_per, control: df_per}
  - {<<: *chen, id: 18, where: Table 1, text: DF-PER scores above PER, arm: df_per, control: per}
  - {<<: *chen, id: 19, where: Fig. 2, text: LDF-IPER's lead over PER widens in training,
     family: chen_training, arm: ldf_iper, control: per, measure: late_gain}
  - {<<: *chen, id: 20, where: Fig. 2, text: LDF-IPER swings less than LDF-PER,
     family: chen_training, arm: ldf_iper, control: ldf_per, measure: swing, direction: lower}
  - {<<: *chen, id: 21, where: Fig. 4, text: LDF-IPER's Q-values exceed PER's on Seaquest,
     family: chen_training, arm: ldf_iper, control: per, measure: mean_q, statistic: mean,
     environments: [seaquest]}
  - {<<: *chen, id: 22, where: Fig. 5, text: "Alpha 0.7, beta 0.5 is best on Seaquest",
     family: chen_training, arm: ldf_iper, control: ldf_iper_a06_b04, measure: evaluation_area,
     statistic: mean, environments: [seaquest]}
  - {paper: chen, id: 23, where: Fig. 3, text: Only LDF-IPER learns to surface for air,
     study: atari_frame_skip, untested: "it rests on one screenshot of each agent"}

  # Unno and Tsuruoka
  - {<<: &unno {paper: unno, family: unno_main, rule: difference, statistic: iqm,
                study: atari_pruning, gate: fifo_loses, direction: higher,
                arm: surprise_on_policy},
     id: 24, where: Fig. 1, text: Pruning beats FIFO on most games,
     control: fifo, measure: best_score, statistic: share, margin: 5}
  - {<<: *unno, id: 25, where: Abstract, text: Pruning loses nothing against no limit,
     control: unrestricted, measure: best_score, rule: no_loss, relative_margin: 0.1}
  - {<<: *unno, id: 26, where: Abstract, text: Pruning holds less memory than no limit,
     control: unrestricted, measure: log_bytes, direction: lower, gate: null, margin: 0.3}
  - {<<: *unno, id: 27, where: Sec. 6, text: Pruning raises the replayed error above FIFO's,
     control: fifo, measure: mean_error, statistic: share, gate: null, margin: 5}
  - {<<: &unno_rules {paper: unno, family: unno_rules, rule: difference, statistic: iqm,
                      study: atari_pruning_rules, gate: fifo_loses, direction: higher,
                      arm: surprise_on_policy, measure: evaluation_area, relative_margin: 0.05},
     id: 28, where: Fig. 2, text: Pruning beats Reward, control: reward}
  - {<<: *unno_rules, id: 29, where: Fig. 2, text: Pruning beats Surprise+S, control: surprise_s}
  - {<<: *unno_rules, id: 30, where: Fig. 2, text: Pruning beats Exploration+S,
     control: exploration_s}
  - {<<: *unno_rules, id: 31, where: Fig. 2, text: Pruning outpaces no limit on Road Runner,
     control: unrestricted, statistic: mean, environments: [road_runner]}
  - {<<: *unno_rules, id: 32, where: Fig. 3, text: On-policyness adds to the final score,
     family: unno_terms, control: surprise_only, measure: last_score}
  - {<<: *unno_rules, id: 33, where: Fig. 3, text: Surprise adds to the final score,
     family: unno_terms, control: on_policy_only, measure: last_score}
  - {<<: *unno_rules, id: 34, where: Fig. 3, text: On-policyness matters more than surprise,
     family: unno_terms, arm: on_policy_only, control: surprise_only, measure: last_score}
  - {<<: *unno_rules, id: 35, where: Fig. 3, text: On-policyness alone suffices on four games,
     family: unno_terms, arm: on_policy_only, control: surprise_on_policy, measure: last_score,
     rule: no_loss, relative_margin: 0.1,
     environments: [atlantis, battle_zone, defender, road_runner]}
  - {paper: unno, id: 36, where: Fig. 4, text: The pruned buffer is wider and holds more reward,
     study: atari_pruning_rules,
     untested: "it rests on a t-SNE of one run, whose distances have no scale"}

# The measures, each one number a run. Scores on Atari are in percent of human minus random play.
#   agreement_gap      upper half's minus lower half's agreement with the reference networks, in
#                      points, split at the overall median; one value per buffer seed
#   capped_steps       steps to converge, or the budget for a run that never did
#   largest_fall       the training curve's largest fall below its own earlier peak
#   solved             100 for a run that converged, else 0
#   low_return_excess  percent of the largest errors whose episode's return lies in the lower half
#                      of their range, minus 50
#   training_area      mean of the training curve
#   peak_score, last_score   mean score of the peak or the last network
#   best_score         the best evaluation of the curve averaged over seeds
#   evaluation_area    mean of the periodic evaluations
#   late_gain          the second half of those evaluations minus the first half
#   swing              their mean change from one to the next, in percent of their mean size
#   mean_q             their mean Q-value of the best action
#   log_bytes          log10 of the uncompressed bytes held at the end
#   mean_error         mean error of the replayed transitions over the run
