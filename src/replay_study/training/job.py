"""One job: some seeds of an experiment. Bad input is refused before torch is loaded."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from replay_study.errors import Diverged, UserError
from replay_study.results import ResultsFolder, Run
from replay_study.settings import Experiment
from replay_study.settings.studies import WIDEST_POPULATION
from replay_study.training import preflight


@contextmanager
def _locked(experiment: Experiment, seeds: Sequence[int], folder: ResultsFolder) -> Iterator[None]:
    """The system releases these locks when the process dies, so none is ever stale."""
    with ExitStack() as locks:
        for seed in seeds:
            path = folder.work(experiment) / f"lock-{seed}"
            try:
                locks.enter_context(FileLock(path, timeout=0))
            except Timeout:
                raise UserError(
                    f"another process is training this run and holds {path}; wait for it or stop it"
                ) from None
            except OSError as error:
                raise UserError(
                    f"cannot create {path}: {error.strerror}; free some space or choose another "
                    "folder"
                ) from None
        yield


def train(
    experiment: Experiment, seeds: Sequence[int], folder: ResultsFolder, tensorboard: bool = False
) -> None:
    """Train those of `seeds` that have no run file, resuming from a checkpoint if there is one."""
    preflight.check_environment(experiment.env, experiment.settings)
    preflight.check_memory(experiment.settings, experiment.env, min(len(seeds), WIDEST_POPULATION))
    failures = []
    for first in range(0, len(seeds), WIDEST_POPULATION):
        block = list(seeds[first : first + WIDEST_POPULATION])
        paths = [folder.run_path(experiment, seed) for seed in block]
        with _locked(experiment, block, folder):
            for path in filter(Path.exists, paths):
                Run.read(path)  # a damaged file must not pass as a finished run
            try:
                while not all(path.exists() for path in paths):
                    from replay_study.training.supervisor import supervise

                    supervise(experiment, block, folder, tensorboard)
            except Diverged as failure:
                failures.append(str(failure))
            else:  # a kill may have come between the last run file and this
                folder.checkpoint_path(experiment, block).unlink(missing_ok=True)
    if failures:
        raise Diverged("; ".join(failures))
