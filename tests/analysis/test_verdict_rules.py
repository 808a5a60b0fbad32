"""Verdicts on made-up results whose truth is known."""

import pytest
from synthetic import write_study

from replay_study.analysis.claims import Claim, load_claims
from replay_study.analysis.statistics import Effect
from replay_study.analysis.verdicts import Verdict, decide, published_effect
from replay_study.errors import UserError
from replay_study.files import EXPERIMENTS
from replay_study.settings import load_studies, load_study

LEAD_STEPS = 45_000
CASES = ["case_a", "case_b", "case_a_falling", "case_b_falling"]


@pytest.mark.parametrize(
    ("fields", "effect", "p", "verdict"),
    [
        ({}, (5, 2, 8), 0.01, Verdict.SUPPORTED),
        ({"direction": "lower"}, (5, 2, 8), 0.01, Verdict.CONTRADICTED),
        ({}, (5, 2, 8), 0.06, Verdict.INCONCLUSIVE),  # lost to Holm's correction
        ({}, (0.5, 0.2, 0.8), 0.01, Verdict.NO_EFFECT),
        ({"statistic": "share"}, (25, 14, 39), 0.01, Verdict.CONTRADICTED),
        ({"rule": "no_loss"}, (-0.5, -0.8, -0.2), 0.01, Verdict.SUPPORTED),
        ({"rule": "no_loss"}, (-3, -4, -2), 0.01, Verdict.CONTRADICTED),
    ],
)
def test_one_comparison(fields, effect, p, verdict):
    claim = Claim(id=1, paper="zhao", text="", study="", **fields)
    assert decide(claim, Effect(*effect), margin=1, corrected_p=p) == verdict


@pytest.mark.parametrize(
    ("signs", "verdict"),
    [
        ((1, 1), Verdict.SUPPORTED),
        ((-1, -1), Verdict.CONTRADICTED),
        ((-1, 1), Verdict.DEPENDS),
        ((-1, 0), Verdict.DEPENDS),
    ],
)
def test_cartpole_needs_both_readings_to_agree(tmp_path, judged, signs, verdict):
    leads = {"case_b": signs[0] * LEAD_STEPS, "case_b_falling": signs[1] * LEAD_STEPS}
    write_study(tmp_path, load_study("cartpole_cases"), leads=leads, seeds=20, arms=CASES)
    judgement = judged()[2]
    assert (judgement.at_scale, judgement.at_protocol) == (verdict, verdict)


def test_one_reading_alone_settles_nothing(tmp_path, judged):
    # At the quick scale the first reading runs at full length, and the second is cut short.
    write_study(tmp_path, load_study("cartpole_cases"), "quick", {"case_b": LEAD_STEPS}, arms=CASES)
    judgement = judged("quick")[2]
    assert [f.verdict for f in judgement.findings] == [Verdict.SUPPORTED, Verdict.NOT_TESTED]
    assert judgement.at_scale == Verdict.INCONCLUSIVE


@pytest.mark.parametrize(
    ("scale", "at_scale", "at_protocol"),
    [
        ("quick", Verdict.NOT_TESTED, Verdict.NOT_TESTED),
        ("desk", Verdict.CONTRADICTED, Verdict.NOT_TESTED),
        ("paper", Verdict.CONTRADICTED, Verdict.CONTRADICTED),
    ],
)
def test_only_the_papers_scale_can_contradict_it(tmp_path, judged, scale, at_scale, at_protocol):
    write_study(tmp_path, load_study("atari_twice"), scale, {"twice": -10}, arms=["per", "twice"])
    judgement = judged(scale)[12]
    assert (judgement.at_scale, judgement.at_protocol) == (at_scale, at_protocol)


@pytest.mark.parametrize(("games", "obstacle"), [(7, "7 of 12 games run"), (8, None)])
def test_a_partial_study_needs_two_thirds_of_its_games(tmp_path, judged, games, obstacle):
    write_study(tmp_path, load_study("atari_twice"), leads={"twice": 10}, games=games)
    (finding,) = judged()[12].findings
    assert finding.obstacle == obstacle
    assert finding.verdict == (Verdict.NOT_TESTED if obstacle else Verdict.SUPPORTED)


def test_untested_claims_still_count_in_holms_correction(tmp_path, judged):
    write_study(tmp_path, load_study("atari_twice"), leads={"twice": 10}, arms=["per", "twice"])
    findings = [j.findings[0] for j in judged().values() if j.claim.family == "zhao_atari"]
    best = min((f for f in findings if not f.obstacle), key=lambda f: f.effect.p)
    assert best.corrected_p / best.effect.p == pytest.approx(5)


def test_no_verdict_if_per_is_no_better_than_random(tmp_path, judged):
    write_study(tmp_path, load_study("atari_twice"), leads={"per": -21})
    (finding,) = judged()[12].findings
    assert finding.effect.p < 0.001
    assert (finding.verdict, finding.obstacle) == (Verdict.NOT_TESTED, "baseline too weak")


def test_no_verdict_without_random_play_to_check_against(tmp_path, judged):
    write_study(tmp_path, load_study("atari_twice"), leads={"twice": 10})
    for path in tmp_path.glob("derived/random_play*"):
        path.unlink()
    assert judged()[12].findings[0].obstacle == "baseline unchecked"


@pytest.mark.parametrize(
    ("leads", "beats_fifo", "no_loss"),
    [
        ({"fifo": -8}, Verdict.SUPPORTED, Verdict.SUPPORTED),
        ({"fifo": -8, "surprise_on_policy": -14}, Verdict.CONTRADICTED, Verdict.CONTRADICTED),
        ({"surprise_on_policy": 8}, Verdict.NOT_TESTED, Verdict.NOT_TESTED),
    ],
)
def test_pruning_is_judged_only_where_fifo_loses(tmp_path, judged, leads, beats_fifo, no_loss):
    write_study(tmp_path, load_study("atari_pruning"), leads=leads)
    judgements = judged()
    assert (judgements[24].at_scale, judgements[25].at_scale) == (beats_fifo, no_loss)


def test_every_claim_names_arms_and_games_that_run():
    cells = {s.name: {(e.arm, e.env) for e in s.experiments("desk")} for s in load_studies()}
    for claim in (claim for claim in load_claims().claims if not claim.untested):
        games = claim.environments or {env for _, env in cells[claim.study]}
        wanted = {(arm, game) for arm in (claim.arm, claim.control) if arm for game in games}
        assert wanted <= cells[claim.study], claim.id


def test_published_effects_follow_from_the_printed_numbers():
    effects = {claim.id: published_effect(claim) for claim in load_claims().claims}
    assert effects[1] == pytest.approx((297_428 - 208_286) / 5_000)
    assert effects[2] == 80_000 - 89_000
    assert effects[7] == pytest.approx(64_921.6 - 81_505)
    assert effects[12] == pytest.approx(356.96 - 300.16, abs=0.01)
    assert (effects[24], effects[25]) == (75, None)


def test_a_misspelt_measure_is_one_line(tmp_path):
    path = tmp_path / "claims.yaml"
    path.write_text((EXPERIMENTS / "claims.yaml").read_text().replace(": swing", ": swng"))
    with pytest.raises(UserError, match=r"^[^\n]*did you mean 'swing'[^\n]*$"):
        load_claims(path)
