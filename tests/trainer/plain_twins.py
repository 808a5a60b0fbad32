"""Each built-in rule again, straight from its paper's equation and written as a user would."""

import numpy as np

from replay_study.rules.user import EvictionRule, SamplingRule, SkipRule


def choose(rng, masses, size=None):
    """Independent draws in proportion to `masses`."""
    running = np.cumsum(masses)
    return np.searchsorted(running, rng.random(size) * running[-1], side="right")


def scheduled(knots, progress):
    return np.interp(progress, *np.transpose(knots))


class Uniform(SamplingRule):
    def draw(self, batch_size, progress):
        return self.rng.integers(self.buffer.size, size=batch_size), np.ones(batch_size)


class Per(SamplingRule):
    """Chen et al., eqs. 11, 12 and 14. `self.q` holds priorities before the exponent."""

    def setup(self):
        self.q, self.largest, self.progress = np.zeros(self.buffer.capacity), 1.0, 0.5

    def added(self, slot):
        self.q[slot] = self.largest

    def update(self, slots, signals):
        s = self.settings
        share = 1 if s.bonus_ignores_skip else self.buffer.skip[slots] / 21
        error = np.minimum(signals.error.astype(float), s.priority_clip or np.inf)
        q = error + s.priority_epsilon + scheduled(s.skip_bonus, self.progress) * share
        self.q[slots], self.largest = q, max(self.largest, q.max())

    def weigh(self, slots, pool, progress):
        s, self.progress = self.settings, progress
        p = self.q if s.weight_form == "raw" else self.q**s.alpha / sum(self.q[pool] ** s.alpha)
        among = slots if s.weight_scale == "batch" else pool
        beta = scheduled(s.beta, progress)
        return slots, (len(pool) * p[slots]) ** -beta / max((len(pool) * p[among]) ** -beta)

    def draw(self, batch_size, progress):
        p = self.q[: self.buffer.size] ** self.settings.alpha
        if self.settings.draws == "stratified":
            points = (np.arange(batch_size) + self.rng.random(batch_size)) / batch_size
            slots = np.searchsorted(p.cumsum(), points * p.sum())
        elif self.settings.draws == "distinct":
            slots = np.zeros(batch_size, int)
            for index in range(batch_size):
                slots[index] = choose(self.rng, p)
                p[slots[index]] = 0
        else:
            slots = choose(self.rng, p, batch_size)
        return self.weigh(slots, np.arange(self.buffer.size), progress)


class _ByEpisode(Per):
    """Zhao et al.'s lines 4-6: an episode is stored once it ends, and leaves whole."""

    def setup(self):
        super().setup()
        self.episodes, self.returns, self.running, self.rewards = [], [], [], []

    def added(self, slot):
        super().added(slot)
        if self.episodes and self.episodes[0][0] == slot:
            del self.episodes[0], self.returns[0]
        self.running.append(slot)
        self.rewards.append(float(self.buffer.reward[slot]))
        if self.buffer.last[slot]:
            gamma = 1 if self.settings.episode_return == "plain" else self.settings.gamma
            if len(self.running) <= self.buffer.capacity:
                self.episodes.append(np.array(self.running))
                self.returns.append(sum(gamma**t * r for t, r in enumerate(self.rewards)))
            self.running, self.rewards = [], []

    def ready(self):
        return bool(self.episodes)

    def episode_priorities(self):
        p = np.array(self.returns) - min(0, *self.returns) + self.settings.priority_epsilon
        return p**self.settings.episode_alpha

    def draw_within(self, chosen, batch_size, progress):
        pool = np.concatenate([self.episodes[index] for index in chosen])
        slots = pool[choose(self.rng, self.q[pool] ** self.settings.alpha, batch_size)]
        return self.weigh(slots, pool, progress)


class Twice(_ByEpisode):
    """Eqs. 6 and 8."""

    def draw(self, batch_size, progress):
        chosen = choose(self.rng, self.episode_priorities(), self.settings.pool_episodes)
        chosen = np.unique(chosen) if self.settings.merge_repeats else chosen
        return self.draw_within(chosen, batch_size, progress)


class TwiceReversed(_ByEpisode):
    def draw(self, batch_size, progress):
        stored = np.concatenate(self.episodes)
        p = np.repeat(self.episode_priorities(), [len(episode) for episode in self.episodes])
        size = round(self.settings.pool_episodes * len(stored) / len(self.episodes))
        pool = choose(self.rng, self.q[stored] ** self.settings.alpha, size)
        return self.weigh(stored[pool[choose(self.rng, p[pool], batch_size)]], stored, progress)


class BestEpisodes(_ByEpisode):
    """Case B: of ten episodes, eight from the best tenth and two from the rest."""

    SIGN = 1

    def deal(self, group, count):
        rounds = range(-(-count // len(group)))
        return np.concatenate([self.rng.permutation(group) for _ in rounds])[:count]

    def draw(self, batch_size, progress):
        order = np.argsort(self.SIGN * np.array(self.returns), kind="stable")[::-1]
        group, rest = np.split(order, [max(1, len(order) // 10)])
        chosen = [*self.deal(group, 8), *self.deal(rest if len(rest) else group, 2)]
        return self.draw_within(chosen, batch_size, progress)


class WorstEpisodes(BestEpisodes):
    SIGN = -1


class Fifo(EvictionRule):
    def victim(self, newcomer):
        return int(self.buffer.age.argmax())


class Reward(EvictionRule):
    def victim(self, newcomer):
        return int(np.lexsort((self.buffer.born, self.buffer.n_step_reward))[0])


class Random(EvictionRule):
    def victim(self, newcomer):
        return int(self.rng.integers(self.buffer.capacity))


class SurpriseOnPolicy(EvictionRule):
    """Unno and Tsuruoka's Algorithm 1, with w = 1 at a transition's first scoring."""

    scores_newcomers = True

    def setup(self):
        self.f = np.zeros(self.buffer.capacity)

    def score(self, delta, w, actions, first):
        return delta if first else w * delta

    def scores(self, signals, first):
        delta = signals.kl if self.settings.surprise == "kl" else signals.error
        e = np.exp(signals.q.astype(float))
        w = e[np.arange(len(e)), signals.action] / e.sum(axis=1)
        return self.score(delta.astype(float), w, e.shape[1], first)

    def added(self, slot):
        self.f[slot] = self.scores(self.newcomer_signals, True)[0]

    def update(self, slots, signals):
        self.f[slots] = self.scores(signals, False)

    def lowest(self):
        return int(np.lexsort((self.buffer.born, self.f))[0])

    def victim(self, newcomer):
        return self.lowest() if self.scores(self.newcomer_signals, True)[0] > min(self.f) else None


class SurpriseOnly(SurpriseOnPolicy):
    def score(self, delta, w, actions, first):
        return delta


class ConstantWeight(SurpriseOnPolicy):
    def score(self, delta, w, actions, first):
        return delta if first else delta / actions


class OnPolicyOnly(SurpriseOnPolicy):
    def score(self, delta, w, actions, first):
        return np.ones_like(w) if first else w

    def victim(self, newcomer):
        return self.lowest()


class SurpriseS(SurpriseOnPolicy):
    def score(self, delta, w, actions, first):
        return (1 / (delta + 0.01)) ** 0.5

    def victim(self, newcomer):
        return int(choose(self.rng, self.f))


class ExplorationS(SurpriseS):
    def score(self, delta, w, actions, first):
        return w**0.5


class Fixed(SkipRule):
    def decode(self, choice, q):
        return choice, self.settings.skip_frames


class Df(SkipRule):
    def outputs(self):
        return 2 * self.actions

    def decode(self, choice, q):
        return (choice, 4) if choice < self.actions else (choice - self.actions, 20)


class Ldf(SkipRule):
    """Chen et al., eq. 13."""

    def decode(self, choice, q):
        ascending = sorted(range(self.actions), key=lambda action: (q[action], -action))
        return choice, 4 + ascending.index(choice) * (18 // self.actions)


class LdfGreedy(Ldf):
    def decode(self, choice, q):
        return choice, super().decode(int(q.argmax()), q)[1]


def twin_of(name):
    """The path that a study file would give for the twin of a built-in rule."""
    return "plain_twins:" + name.title().replace("_", "")
