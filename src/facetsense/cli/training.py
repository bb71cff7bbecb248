"""What `words fit` and `senses fit` share: the corpus, the trainer's options, and the run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from facetsense.cli.display import say
from facetsense.cli.options import Input, Seed, check_new_output, documents, given, options_of, save
from facetsense.errors import InputError, needs_extra
from facetsense.word2vec.settings import Settings

if TYPE_CHECKING:
    from facetsense.estimator import Estimator

_SCHEDULER_SECONDS = 10


if TYPE_CHECKING:
    Training = Any
else:
    Training = options_of(
        Settings,
        "Training",
        without=["encoding", "client"],
        sg=Annotated[bool | None, Parameter(alias="--skipgram")],
        random_state=Seed,
    )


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
    model: "Estimator[Any]",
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
    corpus = documents(paths, reading)
    if run.resume and not checkpoint.exists():
        say(f"There is no checkpoint at {checkpoint}, so training starts at the beginning.")
    with _connected(run.scheduler) as client:
        model.set_params(**given(options), encoding=corpus.choices.encoding, client=client)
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
