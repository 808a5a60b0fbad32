# Train every study, then build the tables, figures and report: see docs/scales.md.

import sys
from pathlib import Path

# A checkout runs its own code, even if the environment was installed from another one.
sys.path.insert(0, str(Path(workflow.basedir, "src")))

from replay_study.workflow.launch import Launch

launch = Launch(workflow)

# A failed job still leaves its receipt, so that the report is built without it.
JOB = """
    mkdir -p "$(dirname {params.log:q})"
    {params.command} 2>&1 | tee -ia {params.log:q} || true
    touch {output:q}
"""


localrules:
    all,
    figures,
    update,


rule all:
    """The full reproduction, under reproduction/."""
    input:
        launch.reproduction_receipts,
    params:
        command=launch.reproduction_report,
    message:
        "Building the tables, figures and report"
    shell:
        "{params.command}"


rule figures:
    """Redraw figures/ and the report from results/. It has no input, so it cannot train."""
    params:
        command=launch.saved_report,
    message:
        "Building the tables, figures and report"
    shell:
        "{params.command}"


rule update:
    """Train the runs that results/ lacks."""
    input:
        launch.update_receipts,
    message:
        "No job is left"


rule train:
    output:
        launch.receipts + "/{goal}/train/{job}",
    priority: launch.priority
    threads: launch.threads
    resources:
        mem_mb=launch.memory_mb,
        runtime=launch.minutes,
        gpu=launch.gpus,
    params:
        title=launch.title,
        command=launch.command,
        log=launch.log,
    message:
        "Training {params.title}"
    shell:
        JOB


rule derive:
    input:
        launch.awaited_receipts,
    output:
        launch.receipts + "/{goal}/derive/{job}",
    priority: launch.priority
    resources:
        mem_mb=launch.memory_mb,
        runtime=launch.minutes,
    params:
        title=launch.title,
        command=launch.command,
        log=launch.log,
    message:
        "Deriving {params.title}"
    shell:
        JOB


onstart:
    launch.start()


onsuccess:
    launch.finish()
