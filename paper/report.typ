// The report's prose. It states no result: every number and verdict comes from content.json,
// which replay_study.analysis.build computes. Build it with `snakemake figures --cores 1`.
#import "layout.typ": *
#show: article.with("[Re] Three papers on experience replay in deep Q-learning")

#let opening = [
  We wrote new code from three papers that each change one decision of a deep Q-learning agent:
  which transitions to replay (Zhao et al.), how long to repeat an action (Chen et al.), and which
  transitions to keep (Unno and Tsuruoka). #content.headline.join(" ")
  #if content.own.len() > 0 [Your own studies are in @own.]
]
#let key = [
  A value is the first method named minus the second, or the share of games won; “Paper” is the same
  statistic on the paper's printed numbers#if content.scale != "paper" [ (‡: from far longer runs, not like for like)].
  Two lines are the two readings of CartPole's
  settings (Z7): constant ε, then falling ε. A verdict needs Holm's correction, which the intervals do
  not have (@protocol). Grey values earn no verdict, and “Basis” says why. † marks a comparison across devices or precisions.
]
#on-web(par(opening), text(size: 9pt, par(leading: 0.5em, opening)))
#claims-table()
#on-web(par(muted(key)), block(above: 0.6em, text(size: 7.5pt, par(leading: 0.4em, key))))
#on-web(none, pagebreak(weak: true))

#outline(depth: 1)

= What we did <scope>

This is a replication: we had the papers' texts, and used none of their authors' code. One training
loop serves all three, so that the arms of a comparison differ only in the rule under test. To each
paper's arms we add controls that separate its explanation from simpler ones.

A language model read the papers, two in Chinese and one in Japanese, and wrote the code and this
report. The texts came without their figures, and without Unno and Tsuruoka's supplementary files.
So we compare curves only with what the texts state, and draw no published curve. The translations
are the model's own, and @readings quotes the original where a reading matters. We have not
contacted the authors; @questions lists what we would ask them.

= Methods <methods>

The agent stores transitions $(s, a, r, s')$ in a buffer and learns from batches of them. Double DQN
(DDQN) descends the temporal-difference (TD) error
$ delta = r + gamma Q_"target" (s', op("argmax", limits: #true)_(a') Q(s', a')) - Q(s, a). $
Prioritized replay (PER) draws transition $j$ with probability $P(j) prop (abs(delta_j) + epsilon.alt)^alpha$,
and weighs its loss by $P(j)^(-beta)$, scaled to at most 1. A _step_ is one decision, a _frame_ one
tick of the emulator, and an _update_ one gradient step.

*Twice sampling* (Zhao et al.) first draws $N$ episodes by their return $G_i$, then draws the batch
from the pool of their transitions by TD error:
$ P(i) = (G_i + epsilon.alt)^alpha / (sum_k (G_k + epsilon.alt)^alpha), wide
  P(u) = (abs(delta_u) + epsilon.alt)^alpha / (sum_(v in "pool") (abs(delta_v) + epsilon.alt)^alpha). $
The paper motivates it with three cases on CartPole: PER (A), and PER within ten episodes of which
eight are from the best tenth (B) or the worst tenth (C). A run has converged when its last 100
training episodes average 199.

*Linear dynamic frame skip* (LDF; Chen et al.) repeats the action of rank $i$, counted from 0 by
rising Q-value, for $k$ frames. Its improved PER (IPER) adds a falling bonus $c$ for long skips:
$ k = 4 + i floor(18 / abs(A)), wide p = abs(delta) + epsilon.alt_0 + c k / k_max. $
Its baselines are PER with a skip of 4, and dynamic frame skip (DF), which doubles the outputs to
choose between 4 and 20 frames.

*Pruning* (Unno and Tsuruoka) scores each transition of a Rainbow agent by its on-policyness times
its surprise,
$ f = (exp Q(s, a)) / (sum_b exp Q(s, b)) dot D_"KL" (p_"target" || p(s, a)), $
with the first factor, $w$, set to 1 at first scoring. A newcomer to a full buffer replaces the
lowest-scoring transition if it scores higher. The baselines evict the oldest (FIFO), the least
rewarded (Reward), or at random by low surprise (Surprise+S) or by high $w$ (Exploration+S).

= Protocol <protocol>

== Scale and cost

#summary("cost")
#summary("departures")

No setting was tuned for a proposed method. The CartPole settings are the paper's, with those of
OpenAI baselines where it is silent. The settings of the desk scale were chosen on baselines alone.
For twice sampling and frame skip we took the setting whose PER baseline scored best on most of three
games named beforehand. For pruning we kept the largest buffer, of 1,000, 500 and 250, at which FIFO
scored below the unrestricted agent. The twice-sampling pilots were scored with FIRE pressed only at a
game's start, which understates Breakout.

#summary("pilots")

== Statistics

The unit is a seed or a game, never an evaluation episode. With at least five seeds of each arm on
each game, we resample seeds within games. With fewer we resample games, with the arms paired; with
fewer than five of both there is no interval. Intervals of one arm are bootstrap percentiles,
widened for small samples. Intervals of a difference are Student's $t$ on the bootstrap's standard
error. Atari scores are in percent of the gap between random and human play, and most comparisons
take the interquartile mean over games, so that no single game decides them.

Convergence is censored: a run that has not converged at the budget counts as the budget, and is
never dropped. A run that diverged is listed, and counts nowhere.

== Verdicts

Each claim has one comparison, measure and margin in `experiments/claims.yaml`, fixed before the
runs. Holm's correction runs within each family of claims, and counts the untested ones.

#ruled(
  ("Verdict", "Rule"),
  (
    (verdict("no meaningful effect"), [The 95% interval lies within the margin. This comes first.]),
    (verdict("supported"), [The corrected two-sided $p$ is below 0.05, in the claimed direction. A claim of no loss is tested against minus its margin.]),
    (verdict("contradicted"), [The same, in the other direction.]),
    (verdict("inconclusive"), [None of these; or only one of CartPole's two readings was run.]),
    (verdict("depends on the reading"), [The two readings differ, and one is supported or contradicted.]),
    (verdict("not tested"), [Under two thirds of the games were run, there are too few seeds, or the baselines fail their gate (@baselines). At the paper's protocol: any run with other settings than the paper's.]),
  ),
  columns: (auto, 1fr),
  size: 8.5pt,
)

#for claim in content.claims.filter(claim => claim.untested != none) [
  Claim #claim.id has no test: #claim.untested.
]

= Do the baselines learn? <baselines>

Two replay rules cannot be told apart on an agent that has learned nothing, and pruning cannot
recover a loss that FIFO does not suffer. Each Atari study therefore has a gate.

#summary("baseline_checks", otherwise: "These results hold no Atari run to check.")
#summary("der")

A gap to data-efficient Rainbow can come from the settings or from a fault. To tell them apart,
`docs/scales.md` in the repository compares our agent under both sets of settings on two pilot games.

== DQN on CartPole

Two blog posts, on Dopamine's DQN and on sum-tree PER, accompany the papers. They report no
experiment to repeat; we run what they describe.

#study("cartpole_dqn")

= Zhao et al.: twice sampling <zhao>

#summary("claims_zhao", otherwise: "These results bear on none of this paper's claims.")

== Best and worst episodes
#study("cartpole_cases")

== The size of the pool
#study("cartpole_pool_size")

== The order of the draws
#study("cartpole_order")

== Atari
#study("atari_twice")

= Chen et al.: linear dynamic frame skip <chen>

#summary("claims_chen", otherwise: "These results bear on none of this paper's claims.")
#study("atari_frame_skip")

= Unno and Tsuruoka: pruning the buffer <unno>

The paper lists neither its 52 games nor the sixth game of its ablation; ours are a choice (U12).

#summary("claims_unno", otherwise: "These results bear on none of this paper's claims.")

== Against FIFO, on all games
#study("atari_pruning")

== Eviction rules and ablations
#study("atari_pruning_rules")

= What the papers did not ask <beyond>

A finding from ten runs may be chance, and a method may owe its gain to something simpler than its
idea: a longer skip, more frames, more bytes, or older transitions. The tables of memory in @unno
set pruning's saving beside that of lossless compression, which changes nothing that is learned.

#summary("ten_seeds", otherwise: "Resampling ten seeds needs at least twenty of each CartPole arm.")
#summary("sign_tests")
#summary("controls", otherwise: "These results hold no comparison with our controls.")

#if "saved_claims" in content.summary or "saved_arms" in content.summary [
  = This reproduction beside the saved results <saved>

  #summary("saved_claims")
  #summary("saved_arms")
]

#if content.own.len() > 0 [
  = Your own studies <own>

  #for each in content.own [
    == #each.title
    #study-body(each)
  ]
]

= Audit of the published tables <audit>

These checks use only the printed numbers, kept in `experiments/published/`. They show where a table
disagrees with itself or with another source, not why. Our copies of the texts may hold errors of
transcription.

#summary("audit_zhao_table3")
#summary("audit_zhao")
#summary("audit_chen")
#summary("audit_unno")

= Limits <limits>

#if content.scale != "paper" [
  - *The Atari runs are not the papers' experiments.* They are far shorter, on a smaller network,
    with other schedules and capped evaluation games. A rule that helps only late in training, or
    only in a large buffer, cannot show here; one that helps only early is flattered.
  - *Few seeds a game.* Claims across games can be tested, but no single game's result is reliable.
    An inconclusive verdict is not evidence of no effect: see the detectable effects.
]
- *Readings.* Each paper leaves settings open, and another reading may give another result. Only
  CartPole's exploration and discount are run both ways throughout.
- *Best and peak scores* select on noise, and their intervals take the selected moment as given. The
  interval of the effective-action gap takes the reference networks as given.
- *Percent of human misleads on some games.* In Tennis and Double Dunk, an agent that stalls until the
  game is cut scores close to 0, which is above both random and human play. In Video Pinball and Double
  Dunk the two lie so close that one game can dominate a mean. Prefer the median and the interquartile mean.
- *Margins* on Atari are a share of the control's measured score, whose own error is ignored.
- *Rounding* differs between processors, precisions and population widths, so a run repeats exactly
  only on like hardware.

= Open questions for the authors <questions>

*Zhao et al.* Was CartPole's exploration factor of 0.1 epsilon itself, and what were the network,
the discount and the exponents? Do the mean steps include runs that never converged? How were
negative returns ranked, and how large was the reversed order's pool? Which baseline cells of Table
4 are your own runs, and does Table 3 predate two of them?

*Chen et al.* Is the budget in decisions or frames, and the discount per decision or per frame? Did
you run PER with the greedy skip fixed? What were the other two pairs of Fig. 5, and how many
seeds did each agent have? Which of the two Q\*bert scores of LDF-IPER is misprinted?

*Unno and Tsuruoka.* Is surprise the KL divergence or PFRL's cross-entropy, and can a newcomer be
refused? Which 52 games, and which six? How many bytes did the buffers hold, and on how many games
did the method match the unrestricted agent?

= How we read the papers <readings>

#for paper in authors.keys() { readings-table(paper) }

= Reproducing this report <reproducing>

```
make quick                    # install, then a short run of every arm
snakemake figures --cores 1   # redraw everything from the saved results
snakemake --cores 8           # train every run again, under reproduction/
replay-study summary results  # one CSV row for each run
```

Every computed table is also a CSV file under `figures/`. Each run file holds its settings, its
curve and every evaluation game's score.

#summary("machines")
#summary("failures")

#heading(numbering: none)[References]

- Zhao Ying-Nan, Liu Peng, Zhao Wei and Tang Xiang-Long. Twice sampling method in deep Q-network.
  _Acta Automatica Sinica_ 45(10), 1870--1882, 2019. In Chinese. doi:10.16383/j.aas.2018.c170635.
- Chen Song, Zhang Xiao-Fang, Zhang Zong-Zhang, Liu Quan, Wu Jin-Jin and Yan Yan. Deep double
  Q-network based on linear dynamic frame skip. _Chinese Journal of Computers_, 2019. In Chinese.
  doi:10.11897/SP.J.1016.2019.02561.
- Ryosuke Unno and Yoshimasa Tsuruoka. Memory-efficient reinforcement learning with priority based
  on surprise and on-policyness. In Japanese.
- The scores of van Hasselt et al. (2016, 2019), Hessel et al. (2018), SLM Lab and DQN Zoo are
  taken from the sources listed in `experiments/published/README.md`.
