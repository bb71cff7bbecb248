"""What `words fit` and `senses fit` share: the corpus, the trainer's options, and the run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from facetsense.cli.display import say
from facetsense.cli.options import Input, check_new_output, documents, save
from facetsense.errors import InputError, needs_extra

if TYPE_CHECKING:
    from facetsense.estimator import Estimator

_SCHEDULER_SECONDS = 10


@Parameter(name="*", group="Training")
@dataclass(kw_only=True)
class Training:
    """
    Parameters
    ----------
    vector_size : int
        Dimensions of a vector: 100 if not given.
    window : int
        Greatest distance between a word and its context: 5.
    min_count : int
        Words seen less often are left out: 5.
    negative : int
        Noise words for each true one: 5.
    sample : float
        Words above this share of the text are thinned out: 0.001.
    epochs : int
        Passes over the text: 5.
    sg : bool
        Skip-gram, not CBOW.
    alpha : float
        First learning rate: 0.05 for CBOW and 0.025 for skip-gram.
    workers : int
        Threads: every core. 1 repeats bit for bit.
    random_state : int
        Seed of every random choice: 0.
    pretokenized : bool
        Split at white space alone, and keep case and punctuation.
    """

    vector_size: int | None = None
    window: int | None = None
    min_count: int | None = None
    negative: int | None = None
    sample: float | None = None
    epochs: int | None = None
    sg: Annotated[bool | None, Parameter(alias="--skipgram")] = None
    alpha: float | None = None
    workers: int | None = None
    random_state: Annotated[int | None, Parameter(alias="--seed")] = None
    pretokenized: bool | None = None


@Parameter(name="*")
@dataclass(kw_only=True)
class Run:
    """
    Parameters
    ----------
    resume : bool
        Say so if the output has no checkpoint. A fit always goes on from one.
    scheduler : str
        The address of a Dask scheduler, to work on its workers.
    """

    resume: bool = False
    scheduler: str | None = None


def train(
    model: "Estimator",
    fit: Callable[..., Any],
    paths: list[Path],
    output: Path,
    reading: Input | None,
    options: Training | None,
    run: Run | None,
) -> None:
    """Call a model's `fit` or `partial_fit` with a checkpoint beside the output, and save it."""
    from facetsense.word2vec.checkpoint import remove_checkpoint

    run, checkpoint = run or Run(), Path(f"{output}.checkpoint")
    check_new_output(output, paths)
    given = {name: v for name, v in vars(options or Training()).items() if v is not None}
    corpus = documents(paths, reading)
    if run.resume and not checkpoint.exists():
        say(f"There is no checkpoint at {checkpoint}, so training starts at the beginning.")
    with _connected(run.scheduler) as client:
        model.set_params(**given, encoding=corpus.choices.encoding, client=client)
        # Even a finished fit's checkpoint is not replaced: its model was never saved.
        fit(corpus, checkpoint=checkpoint, resume=True)
    save(model, output)
    remove_checkpoint(checkpoint)


@contextmanager
def _connected(scheduler: str | None) -> Iterator[Any]:
    if scheduler is None:
        yield None
        return
    with needs_extra("cluster"):
        from distributed import Client
    try:
        client = Client(scheduler, timeout=_SCHEDULER_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {scheduler}: {error}. "
            "Check the address, such as tcp://HOST:8786, and that `dask scheduler` runs there."
        ) from error
    with client:
        yield client
