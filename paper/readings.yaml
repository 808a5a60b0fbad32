# What each paper leaves open, and how we read it. The report prints this file, and
# docs/protocols.md holds the same rows; a test keeps the two equal.
# Quoted characters need a glyph in fonts/quotes.ttf: see fonts/README.md.
zhao:
  - code: Z1
    open: The episode's return is printed as a discounted sum, yet the same word names the threshold of 199, which a discounted CartPole return cannot reach.
    reading: Episodes are ranked by the discounted sum of the rewards that the learner sees. The plain sum is a second arm, which gives the same runs where the discount is 1 (Z7).
    quote: 若智能体产生的最近一百个序列累积回报的均值达到 199,即为收敛状态
    translation: if the mean cumulative return of the agent's last hundred episodes reaches 199, it has converged
  - code: Z2
    open: Equation 6 is undefined for a negative return, which early Pong always has.
    reading: If the lowest stored return is negative, it is subtracted from all. Otherwise the rule is as printed.
  - code: Z3
    open: The algorithm stores an episode only when it ends.
    reading: A running episode cannot be drawn, and updates wait for the first finished one.
  - code: Z4
    open: The N draws are independent, so episodes can repeat; but the paper's account of N = 48 holds only if repeats are merged.
    reading: Repeats stay in the pool. Merging them is a second arm.
    quote: 当采样序列的数量过大时,则会使得算法逐渐退化成为优先经验回放方法
    translation: when too many episodes are drawn, the algorithm gradually degenerates into prioritized replay
  - code: Z5
    open: The importance weight is printed with the raw priority, where PER has the probability.
    reading: We take this for a slip and use PER's form, scaled by the pool's largest weight. The first draw is not corrected. The printed form is a second arm, and uniformly drawn episodes are a control.
  - code: Z6
    open: One symbol is the exponent of both draws, and has no value.
    reading: Both are 0.6, with beta rising from 0.4 to 1, as in OpenAI baselines.
  - code: Z7
    open: The CartPole "exploration factor" of 0.1 may be epsilon, or, as in OpenAI baselines, the share of the run over which epsilon falls. The discount of 0.99 may not cover CartPole.
    reading: "Every CartPole study of this paper runs twice: with epsilon 0.1 and discount 0.99, and with epsilon falling from 1 to 0.02 and discount 1."
    quote: 探索因子设置为 0.1
    translation: the exploration factor is set to 0.1
  - code: Z8
    open: How a run that never converges enters the mean steps.
    reading: We give the count of failures, the mean over converged runs, and the mean with failures counted as the budget. Convergence needs a full window of 100 episodes.
  - code: Z9
    open: The reversed order has neither a pool size nor a rule.
    reading: N times the mean episode length of transitions are drawn by TD error, then the batch from them by return. A pool of one episode's length is a control.
  - code: Z10
    open: What an Atari episode is, and what leaves a full buffer.
    reading: An episode is one life. Capacity counts transitions, and the oldest episode stops being drawn once its first transition is overwritten. Scores are of whole games, in which FIRE is pressed at each life, as in training.
  - code: Z11
    open: The Atari budget, the seeds and the cap on a game. The network tested is the one at the peak of the training curve.
    reading: The paper's "steps" are frames, 200 million in all. Games start after 1 to 30 no-ops and last at most 108,000 frames. We test the peak network and the last.
  - code: Z12
    open: When the buffer is split for the count of effective actions.
    reading: We count all stored transitions, at three moments and for several reference networks, and also split within narrow time windows.
  - code: Z13
    open: How cases B and C draw within a group of episodes.
    reading: Uniformly, without replacement. A group holds at least one episode, and repeats only if it is too small.
  - code: Z14
    open: Equation 7 has a plain maximum, and line 22 of the algorithm has double DQN.
    reading: We follow line 22, and descend the Huber loss.
chen:
  - code: C1
    open: Whether the bracket in equation 13 rounds up or down.
    reading: Down, on each game's minimal action set. No other rounding keeps the skip within the stated 4 to 21.
  - code: C2
    open: The greedy action always ranks top, so it takes the longest skip in every state. The paper has no agent with that skip fixed.
    reading: We follow equation 13, and add that agent as a control.
    quote: 对于具有最大 Q 值的动作,赋予该动作最大的跳帧率
    translation: the action with the largest Q-value is given the largest frame skip
  - code: C3
    open: Whether the budget counts decisions or frames. At equal decisions LDF plays four to five times as many frames as PER.
    reading: Decisions. A control gives LDF the frames that PER gets. Evaluation games are capped in frames for all.
    quote: 每个训练阶段包含 50 000 步的参数更新和 25 000 步的评估
    translation: each epoch holds 50,000 steps of parameter updates and 25,000 steps of evaluation
  - code: C4
    open: Whether the discount applies per decision or per frame.
    reading: Per decision, as in equation 10. The setting discount_frames gives the other reading.
  - code: C5
    open: Most transitions have the same skip, so the bonus of equation 14 is nearly a constant.
    reading: We follow the equation, and add a constant bonus as a control on Seaquest.
  - code: C6
    open: How the bonus falls from 1 to 0.0001.
    reading: Linearly over the whole run. A stored priority keeps its old bonus until it is replayed, and the TD error in it is clipped at 1.
  - code: C7
    open: Which skip an exploratory action takes.
    reading: That of its own rank, with ties broken by index. A repeat stops when the life or the game ends, and the intended skip is stored.
  - code: C8
    open: Rewards and observations across a skip.
    reading: Raw rewards are summed, then reduced to their sign. The last two frames are pooled, and the last four decisions stacked.
  - code: C9
    open: The periods of updates and of target copies.
    reading: Every 4 and every 10,000 steps, as in DeepMind's DQN code.
  - code: C10
    open: RMSProp's "momentum", the kind of gradient clipping, and the unit of the schedules.
    reading: Centred RMSProp with decay 0.95 and no momentum term; gradients clipped element by element; schedules linear over the first million steps.
  - code: C11
    open: Fig. 5 compares three pairs of exponents, and the text names only (0.7, 0.5).
    reading: We guess (0.6, 0.4) and (0.5, 0.4) for the others.
  - code: C12
    open: How DF's doubled outputs map to actions.
    reading: The first half repeats each action for 4 frames and the second for 20. Exploration is uniform over all outputs.
  - code: C13
    open: The emulator's settings, what one of the 200 tests is, and the interval to which Q-values are clipped.
    reading: No sticky actions, 1 to 30 no-ops, and a lost life ends an episode in training only. A test is one whole game of the last network. Q-values are not clipped.
unno:
  - code: U1
    open: Surprise is printed as a KL divergence; the error that PFRL's Rainbow computes is the cross-entropy.
    reading: KL, as printed. The setting surprise gives the other reading.
  - code: U2
    open: PFRL clips PER's priorities at 1, which can make sampling nearly uniform.
    reading: Every arm keeps that rule, and logs the share clipped. The keep score is never clipped.
  - code: U3
    open: If Q-values differ little, on-policyness hardly varies, and only its first value of 1 matters.
    reading: We use temperature 1 on the online network. A control has weight 1 at first and one over the number of actions afterwards.
    quote: 優先度の初回計算時には重みを常に 1 に設定した
    translation: the weight was always set to 1 when a priority was first computed
  - code: U4
    open: Algorithm 1 can refuse a newcomer; section 4.3 reads as if a stored transition always goes.
    reading: The method and its ablations follow the algorithm. The comparison rules always admit.
    quote: このときに優先度の値が最小の遷移データが破棄される
    translation: at that point the transition with the lowest priority is discarded
  - code: U5
    open: When a five-step transition is first scored.
    reading: When it is complete, warm-up included. After that, only when it is replayed.
  - code: U6
    open: How frame stacks and five-step returns survive the eviction of their neighbours.
    reading: Each transition holds its own return and references to its frames.
  - code: U7
    open: Memory is counted in transitions, though a scattered one holds up to eight frames and a FIFO one holds one.
    reading: We count distinct frames and bytes, and add FIFO with eight times the capacity as a control. Uncompressed, that is the most that the method could hold, so the control usually has more bytes than it.
    quote: 遷移データの最大数の制約は 10k とした
    translation: the largest number of transitions was limited to 10k
  - code: U8
    open: Which reward the Reward rule ranks by, and how it breaks ties.
    reading: The five-step sum of clipped rewards; the oldest goes first among ties.
  - code: U9
    open: The exponents of the two random rules. Exploration+S evicts what the method keeps.
    reading: Both borrow PER's exponent of 0.5. Uniformly random eviction is a control.
  - code: U10
    open: How Fig. 1 normalizes, given that the divisor can be negative or zero.
    reading: We average over seeds, take the best evaluation, subtract, and divide by the absolute value of the unrestricted agent's best. Last scores and curve means are given too.
    quote: 制約なしのベースラインの性能で値を正規化している
    translation: values are normalized by the performance of the unrestricted baseline
  - code: U11
    open: The size of the unrestricted buffer, and what a shorter run should keep of the restricted one.
    reading: Unrestricted never evicts. The desk scale shrinks the restricted buffer with the run, and also runs the paper's 10,000 on six games.
  - code: U12
    open: Which five of the 57 games were left out, and which is the sixth game of the ablation.
    reading: We leave out Montezuma's Revenge, Pitfall, Private Eye, Solaris and Venture, and take Seaquest as the sixth. Both are our choices.
