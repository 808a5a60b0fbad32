"""The README repeats the computed findings, so it must not fall behind them."""

from replay_study.files import PROJECT


def test_the_readme_shows_the_current_findings():
    findings = (PROJECT / "figures" / "findings.md").read_text(encoding="utf-8")
    readme = (PROJECT / "README.md").read_text(encoding="utf-8")
    assert findings in readme, "copy figures/findings.md between the README's findings markers"
