"""From run files to statistics, verdicts, figures and the report. `build.build` is the way in."""
