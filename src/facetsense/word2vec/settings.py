"""The trainer's parameters. The estimators and the commands all take theirs from this one list."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from facetsense.errors import check_choice, check_number, check_seed, check_whole
from facetsense.parameters import settings_of
from facetsense.threads import count_workers

_LIMITS = {"vector_size": 2048, "window": 1000, "negative": 1000, "epochs": 100_000}


@dataclass(eq=False, repr=False)
class Settings:
    """The names are gensim's.

    Parameters
    ----------
    vector_size : int, default=100
        Dimensions of a vector, up to 2,048.
    window : int, default=5
        Greatest distance between a word and its context.
    min_count : int, default=5
        Words seen less often are left out.
    negative : int, default=5
        Noise words for each true one.
    sample : float, default=0.001
        Words above this share of the text are thinned out; 0 keeps every token.
    epochs : int, default=5
        Passes over the text.
    sg : bool, default=False
        Skip-gram, not CBOW.
    alpha : float, optional
        First learning rate: 0.05 for CBOW and 0.025 for skip-gram, if not given.
    workers : int, optional
        Threads: every core, if not given. 1 repeats bit for bit.
    random_state : int or None, default=0
        Seed of every random choice.
    min_alpha : float, default=0.0001
        The learning rate falls in a straight line to this.
    pretokenized : bool, default=False
        Split text at white space alone, and keep its case and punctuation.
    encoding : str, optional
        Of the corpus's files. Detected if not given.
    client : dask.distributed.Client, optional
        Read and train on its workers.
    """

    vector_size: int = 100
    window: int = 5
    min_count: int = 5
    negative: int = 5
    sample: float = 1e-3
    epochs: int = 5
    sg: bool = False
    alpha: float | None = None
    workers: int | None = None
    random_state: int | None = 0
    _: KW_ONLY
    min_alpha: float = 1e-4
    pretokenized: bool = False
    encoding: str | None = None
    client: Any = None


def checked(parameters: Settings) -> Settings:
    """A copy in plain Python numbers, none of which can mislead a kernel."""
    settings = settings_of(parameters, Settings)
    for name, limit in _LIMITS.items():
        check_whole(name, getattr(settings, name), 1, limit)
    check_whole("min_count", settings.min_count, 0)
    check_choice("sg", settings.sg, (False, True))
    check_number("sample", settings.sample, 0, 1)
    check_seed(settings.random_state)
    count_workers(settings.workers)
    if settings.alpha is not None:
        check_number("alpha", settings.alpha, 1e-9, 1_000_000)
    check_number("min_alpha", settings.min_alpha, 0, 1_000_000)
    whole: dict[str, Any] = {name: int(getattr(settings, name)) for name in _LIMITS}
    return replace(settings, **whole, sample=float(settings.sample), sg=bool(settings.sg))


def learning_rates(settings: Settings) -> tuple[float, float]:
    """The first and the last."""
    first = float(settings.alpha or (0.025 if settings.sg else 0.05))
    return first, min(float(settings.min_alpha), first)
