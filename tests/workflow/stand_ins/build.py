"""Takes the analysis's place in a test's copy of the project: the report counts the runs."""


def build(results, out, scale, studies, saved):
    report = out / "paper" / "report.txt"
    report.parent.mkdir(parents=True, exist_ok=True)
    report.write_text(f"{len(list(results.rglob('seed-*')))} runs")
    return report
