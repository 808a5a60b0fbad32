#!/usr/bin/env bash
# Installs the last commit from a built wheel and from a git URL, away from the checkout, and runs
# `replay-study reproduce` with each. Arguments go to that command.
set -euo pipefail
repository=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone --quiet "$repository" clone
"${PYTHON:-python$(cat clone/.python-version)}" -m venv venv
pip() { venv/bin/python -m pip --quiet "$@"; }
pip install -r clone/envs/requirements.txt
pip wheel --no-deps --wheel-dir dist ./clone
saved_runs=$(git -C clone ls-files results/runs | wc -l)
commit=$(git -C clone rev-parse HEAD) # the checkout may gain runs while this goes
rm -rf clone

for source in dist/*.whl "git+file://$repository@$commit"; do
    echo "Installing from $source"
    pip install "$source"
    test "$(find venv -path '*/replay_study/project/results/runs/*' -type f | wc -l)" = "$saved_runs"
    mkdir "a new folder"
    (
        cd "a new folder"
        ../venv/bin/replay-study reproduce "$@"
        test -s reproduction/quick/paper/report.pdf
        test "$(../venv/bin/replay-study summary reproduction | wc -l)" -gt 1
    )
    rm -rf "a new folder"
    pip uninstall --yes replay-study
done
echo "Both installations reproduce the quick scale."
