"""The whole build: what it writes, what it leaves alone, and what it says."""

import base64
import csv
import html
import re
import shutil
from xml.etree import ElementTree

import pytest
from fontTools.ttLib import TTFont
from synthetic import write_study

from replay_study.analysis import inventory, typeset
from replay_study.analysis.build import build
from replay_study.errors import UserError
from replay_study.files import PROJECT
from replay_study.results import ResultsFolder, Run
from replay_study.settings import load_studies, load_study
from replay_study.settings.studies import parse_yaml

PAPER_EXHIBITS = {
    "cartpole_dqn": ["curves.svg"],
    "cartpole_cases": ["zhao_fig2.svg", "effective_actions.csv"],
    "cartpole_pool_size": ["zhao_table1.csv"],
    "cartpole_order": ["zhao_table2.csv"],
    "atari_twice": [f"zhao_fig{n}.svg" for n in range(3, 9)]
    + [f"zhao_table{n}.csv" for n in (3, 4, 5)],
    "atari_frame_skip": [f"chen_fig{n}.svg" for n in (2, "2_frames", 3, 4, 5)]
    + ["chen_table1.csv", "skips.svg"],
    "atari_pruning": ["unno_fig1.svg", "score_against_bytes.svg", "memory.csv"],
    "atari_pruning_rules": ["unno_fig2.svg", "unno_fig3.svg", "unno_fig4_seaquest.svg"],
}
ODD_LABEL = '=1+1 $x_{$ #panic("a") <b>*bold*</b> & \\ 経験'


def rows(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def page(out):
    return (out / "paper" / "report.html").read_text(encoding="utf-8")


def files(out):
    found = [*(out / "figures").rglob("*.*"), *(out / "paper").iterdir()]
    return {path.relative_to(out): path.read_bytes() for path in found}


def absent_exhibits(out):
    paths = [out / "figures" / s / name for s, names in PAPER_EXHIBITS.items() for name in names]
    return [path for path in paths if not path.exists()]


@pytest.fixture
def order(tmp_path):
    """One small study, built once into `tmp_path`."""
    study = load_study("cartpole_order")
    write_study(tmp_path / "results", study, seeds=5)
    build(tmp_path / "results", tmp_path, "desk", [study], None)
    return study


def test_every_exhibit_of_the_papers_is_drawn_and_embedded(desk_folder):
    assert absent_exhibits(desk_folder) == []
    assert (desk_folder / "paper" / "report.pdf").read_bytes().startswith(b"%PDF")
    sources = re.findall(r'<img[^>]* src="([^"]{5})', page(desk_folder))
    assert sources == ["data:"] * len(list((desk_folder / "figures").rglob("*.svg")))
    assert not re.search(r"\b(nan|inf)\b", re.sub(r"<[^>]*>", " ", page(desk_folder)))


def test_the_page_carries_the_font_of_its_quotations(desk_folder):
    (font,) = re.findall(r'url\("data:font/ttf;base64,([^"]*)"', page(desk_folder))
    assert base64.b64decode(font) == (typeset.SOURCE / "fonts" / "quotes.ttf").read_bytes()


def test_table_report_and_readme_give_the_same_verdict(desk_folder):
    (row,) = [r for r in rows(desk_folder / "figures/summary/verdicts.csv") if r["Claim"] == "24"]
    assert (row["Published"], row["At the scale we ran"]) == ("75", "supported")
    in_page = re.search(rf"{row['Text']}.*?</tr>", page(desk_folder), re.DOTALL)[0]
    in_readme = re.search(
        rf"{row['Text']}.*", (desk_folder / "figures/findings.md").read_text("utf-8")
    )[0]
    for text in (re.sub(r"<[^>]*>", " ", in_page), in_readme):
        assert re.findall("not tested|supported", text) == ["not tested", "supported"]


def test_the_audit_recomputes_the_printed_tables(desk_folder):
    folder = desk_folder / "figures" / "summary"
    _, mean, median = (list(row.values())[1:] for row in rows(folder / "audit_zhao_table3.csv"))
    assert (mean, median) == (["242.64", "300.16", "356.96"], ["93.42", "146.24", "122.45"])
    zhao, chen = ((folder / f"audit_{name}.csv").read_text() for name in ("zhao", "chen"))
    for phrase in ("20 of 24", "221.14", "Breakout gives 74%", "p = 0.14", "N = 32 and N = 48"):
        assert phrase in zhao
    for phrase in ("mean 4,805.2, maximum 4,625", "on 6 of 8 games", "16 to 21 frames"):
        assert phrase in chen


def test_memory_is_compared_in_bytes_as_well_as_transitions(desk_folder):
    # The made-up pruned buffer holds four frames a transition.
    method = rows(desk_folder / "figures" / "atari_pruning" / "memory.csv")[-1]
    assert float(method["Saving in transitions"]) == 4 * float(method["Saving in bytes"])


def test_the_plain_return_is_a_question_only_where_there_is_a_discount(desk_folder):
    controls = rows(desk_folder / "figures" / "summary" / "controls.csv")
    assert [r["Reading"] for r in controls if "plain return" in r["Question"]] == ["constant"]
    study = load_study("cartpole_pool_size")
    plain = [e for e in study.experiments("desk") if e.settings.episode_return == "plain"]
    assert [e.settings.gamma for e in plain] == [0.99, 1]


def test_the_quick_scale_draws_everything_and_judges_no_atari_claim(tmp_path, desk_folder):
    for study in load_studies():
        write_study(tmp_path / "results", study, "quick", {"twice": 50})
    build(tmp_path / "results", tmp_path, "quick", load_studies(), desk_folder / "results")
    assert absent_exhibits(tmp_path) == []
    verdicts = rows(tmp_path / "figures" / "summary" / "verdicts.csv")
    assert {r["At the scale we ran"] for r in verdicts if int(r["Claim"]) > 8} == {"not tested"}
    # Only arms that ran at full length are set beside the saved ones.
    beside = rows(tmp_path / "figures" / "summary" / "saved_arms.csv")
    assert {(r["Its seeds"], r["Saved seeds"]) for r in beside} == {("10 seeds", "20 seeds")}
    assert "beside the saved results" in page(tmp_path)
    assert "rests on all 139 runs of the quick scale" in page(tmp_path)


def test_no_runs_at_all_still_make_a_report(tmp_path):
    build(tmp_path / "results", tmp_path, "desk", load_studies(), None)
    assert "None of its 600 runs" in page(tmp_path)
    assert "rests on 0 of the 3,895 runs" in page(tmp_path)
    assert list((tmp_path / "figures").rglob("*.svg")) == []


def test_scattered_runs_without_scores_still_make_a_report(tmp_path):
    for study in load_studies():
        write_study(tmp_path, study, "quick", seeds=1, arms=study.arms("quick")[1::2])
    for path in tmp_path.rglob("seed-*"):
        run = Run.read(path)
        run.curve["mean_return"] = [None] * len(run.curve["step"])
        for evaluation in run.evaluations:
            evaluation.wrapped_scores, evaluation.scores = evaluation.scores, []
        run.write(path)
    build(tmp_path, tmp_path, "quick", load_studies(), None)
    assert "Missing: " in page(tmp_path)
    assert "score counter wrapped" in page(tmp_path)


def test_the_same_results_give_the_same_bytes(tmp_path, order):
    build(tmp_path / "results", tmp_path / "again", "desk", [order], None)
    assert files(tmp_path / "again") == files(tmp_path)
    assert {p.name for p in (tmp_path / "figures").iterdir()} == {
        order.name,
        "summary",
        "findings.md",
    }


def test_a_failed_build_leaves_every_old_file(tmp_path, order, monkeypatch):
    before = files(tmp_path)
    write_study(tmp_path / "results", order, seeds=6)
    source = shutil.copytree(typeset.SOURCE, tmp_path / "source")
    # Typst only warns of this, and leaves the content out of the HTML.
    (source / "report.typ").write_text("#align(center)[lost]")
    monkeypatch.setattr(typeset, "SOURCE", source)
    with pytest.raises(UserError, match="cannot set the report"):
        build(tmp_path / "results", tmp_path, "desk", [order], None)
    assert files(tmp_path) == before


def test_figures_of_runs_that_are_gone_go_too(tmp_path, order):
    folder = tmp_path / "figures" / order.name
    (folder / "notes.md").write_text("mine")
    shutil.rmtree(tmp_path / "results")
    build(tmp_path / "results", tmp_path, "desk", [load_study("cartpole_dqn")], None)
    assert [path.name for path in folder.iterdir()] == ["notes.md"]


def test_an_own_study_is_compared_with_saved_baselines_under_its_plain_names(tmp_path):
    path = tmp_path / "my [idea] #1.yaml"
    path.write_text(
        f"title: '{ODD_LABEL}'\nextends: cartpole_cases\nbaselines: [case_a]\nseeds: 10\n"
        f"arms: {{mine: {{label: '{ODD_LABEL}', alpha: 0.1}}}}",
        encoding="utf-8",
    )
    study, saved = load_study(str(path)), tmp_path / "saved"
    write_study(tmp_path / "results", study, leads={"mine": 40_000}, arms=["mine"])
    write_study(saved, study, leads={"mine": -40_000})  # only the baseline may be taken from here
    assert ResultsFolder(saved).runs(study.experiment("mine", "cartpole", "desk"))
    build(tmp_path / "results", tmp_path, "desk", [study], saved)

    (folder,) = (tmp_path / "figures" / "own").iterdir()
    (row,) = [r for r in rows(folder / "comparison.csv") if r["Measure"] == "capped steps"]
    assert (row["Arm"], row["The arm is"]) == ("'" + ODD_LABEL, "lower")
    assert float(row["Arm minus baseline high"]) < 0
    assert ODD_LABEL in ElementTree.parse(folder / "curves.svg").getroot().itertext()
    assert ODD_LABEL in html.unescape(page(tmp_path))
    assert "<b>" not in page(tmp_path)


def test_pilots_are_shown_and_a_bad_file_is_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr(inventory, "EXPERIMENTS", tmp_path)
    header = ",".join(inventory.PILOT_COLUMNS)
    runs = [
        f"atari_pruning,fifo,pong,{seed},capacity=250,{seed - 990},cpu" for seed in (1000, 1001)
    ]
    (tmp_path / "pilots.csv").write_text("\n".join([header, *runs]))
    build(tmp_path / "results", tmp_path, "desk", [], None)
    assert re.search(r"capacity=250.*1000-1001.*Pong 10\.5", page(tmp_path), re.DOTALL)
    (tmp_path / "pilots.csv").write_text("study,arm\n")
    with pytest.raises(UserError, match="needs the columns"):
        build(tmp_path / "results", tmp_path, "desk", [], None)


def test_the_manual_and_the_font_keep_up_with_the_readings():
    readings = parse_yaml((typeset.SOURCE / "readings.yaml").read_bytes(), "readings")
    entries = [entry for paper in readings.values() for entry in paper]
    manual = (PROJECT / "docs" / "protocols.md").read_text(encoding="utf-8")
    expected = [f"| {e['code']} | {e['open']} | {e['reading']} |" for e in entries]
    assert re.findall(r"^\| [ZCU]\d+ .*", manual, re.MULTILINE) == expected
    quoted = {ord(c) for entry in entries for c in entry.get("quote", "") if not c.isascii()}
    with TTFont(typeset.SOURCE / "fonts" / "quotes.ttf") as font:
        assert quoted == set(font.getBestCmap())
