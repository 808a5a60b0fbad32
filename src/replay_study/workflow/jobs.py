"""The jobs that a request consists of, whether or not they are done, in the order to run them."""

from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import quote

from replay_study.files import SAVED_RESULTS
from replay_study.results import ResultsFolder
from replay_study.settings import Derivation, Experiment, Study, environment_kind
from replay_study.settings.studies import WIDEST_POPULATION, format_seeds
from replay_study.workflow.request import Request, study_argument

# Other studies go first. The rules study precedes the 52 games because it holds six of them.
LAST_STUDIES = ("atari_frame_skip", "atari_twice", "atari_pruning_rules", "atari_pruning")


def _slug(env: str) -> str:
    """Job names go into file names and Slurm's options, where even `%` has a meaning."""
    return quote(env, safe="").replace("%", "_")


@dataclass(frozen=True)
class TrainingJob:
    """Seeds that train as one population.

    They are a fixed block, finished seeds included: a checkpoint belongs to its list of seeds.
    """

    name: str
    study: Study
    experiment: Experiment
    seeds: tuple[int, ...]
    scale: str

    @property
    def env(self) -> str:
        return self.experiment.env

    @property
    def on_gpu(self) -> bool:
        return self.experiment.settings.device == "cuda"

    @property
    def title(self) -> str:
        return f"{self.study.name} {self.experiment.arm} {self.env} {format_seeds(self.seeds)}"

    def arguments(self, folder: ResultsFolder, in_fp32: bool = False) -> list[str]:
        return [
            "train",
            "--wait",
            f"--scale={self.scale}",
            f"--seeds={format_seeds(self.seeds)}",
            f"--out={folder.root}",
            *(["--set=device=cuda"] if self.on_gpu else []),
            *(["--set=precision=fp32"] if in_fp32 else []),
            "--",  # an arm's name may begin with a dash
            *(study_argument(self.study), self.experiment.arm, self.env),
        ]

    def missing_seeds(self, folder: ResultsFolder) -> list[int]:
        return [s for s in self.seeds if not folder.run_path(self.experiment, s).exists()]

    def diverged_seeds(self, folder: ResultsFolder) -> list[int]:
        missing = self.missing_seeds(folder)
        return [s for s in missing if folder.failure_path(self.experiment, s).exists()]

    def is_due(self, folder: ResultsFolder) -> bool:
        """A run that diverged is not due: the same seed would diverge again."""
        return self.missing_seeds(folder) != self.diverged_seeds(folder)


@dataclass(frozen=True)
class DerivedJob:
    """One derivation, which waits for the training of its experiments."""

    study: Study
    derivation: Derivation
    scale: str

    @property
    def env(self) -> str:
        return self.derivation.env

    @property
    def name(self) -> str:
        return f"{self.derivation.kind}-{_slug(self.env)}-{self.derivation.key}"

    @property
    def title(self) -> str:
        return f"{self.study.name} {self.derivation.kind} {self.env}"

    def arguments(self, folder: ResultsFolder) -> list[str]:
        return [
            "derive",
            f"--scale={self.scale}",
            f"--only={self.name}",
            f"--out={folder.root}",
            "--",
            study_argument(self.study),
        ]

    def waits_for(self, job: TrainingJob) -> bool:
        sources = self.derivation.experiments if self.derivation.needs_runs else ()
        return job.env == self.env and any(job.experiment.key == e.key for e in sources)


Job = TrainingJob | DerivedJob


def ordered_studies(request: Request) -> list[Study]:
    places = {name: place for place, name in enumerate(LAST_STUDIES)}
    return sorted(request.studies, key=lambda study: places.get(study.name, -1))


def _seeds_to_train(experiment: Experiment) -> list[int]:
    saved = ResultsFolder(SAVED_RESULTS)
    return saved.missing_seeds(experiment) if experiment.baseline else list(experiment.seeds)


def training_jobs(request: Request) -> list[TrainingJob]:
    """A run that several studies share belongs to the first of them."""
    owners: dict[tuple[str, str], tuple[Study, Experiment]] = {}
    seeds: dict[tuple[str, str], set[int]] = defaultdict(set)
    for study in ordered_studies(request):
        for experiment in study.experiments(request.scale):
            env = experiment.env
            # Vector tasks are too small to gain from a GPU.
            if request.device == "cuda" and environment_kind(env) == "atari":
                on_gpu = {"device": "cuda"}
                experiment = study.experiment(experiment.arm, env, request.scale, on_gpu)
            owners.setdefault((env, experiment.key), (study, experiment))
            seeds[env, experiment.key].update(_seeds_to_train(experiment))
    jobs = []
    for (env, key), (study, experiment) in owners.items():
        alone = environment_kind(env) == "atari" and experiment.settings.device == "cpu"
        width = 1 if alone else WIDEST_POPULATION
        blocks = defaultdict(list)
        for seed in sorted(seeds[env, key]):
            blocks[seed // width * width].append(seed)
        for first, block in blocks.items():
            name = f"{_slug(env)}-{key}-{first}"
            jobs.append(TrainingJob(name, study, experiment, tuple(block), request.scale))
    return jobs


def derived_jobs(study: Study, scale: str) -> list[DerivedJob]:
    return [DerivedJob(study, derivation, scale) for derivation in study.derivations(scale)]


def all_jobs(request: Request) -> list[Job]:
    """First seeds first, study by study, game by game: a partial study holds whole comparisons."""
    studies = ordered_studies(request)
    games = [(study, env) for study in studies for env in study.environments(request.scale)]
    places = {game: place for place, game in enumerate(games)}
    jobs: dict[str, Job] = {
        job.name: job
        for job in training_jobs(request)
        if not request.seeds or request.seeds.intersection(job.seeds)
    }
    for study in studies:
        for derived in derived_jobs(study, request.scale):
            jobs.setdefault(derived.name, derived)

    def order(job: Job) -> tuple[int, int]:
        return job.seeds[0] if isinstance(job, TrainingJob) else 0, places[job.study, job.env]

    wanted = [job for job in jobs.values() if job.env in (request.environments or [job.env])]
    return sorted(wanted, key=order)
