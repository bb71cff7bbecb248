"""Progress bars, with speed and time left, on stderr."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from facetsense.progress import Advance, listening


def progress_bars() -> AbstractContextManager[None]:
    """Show a bar for each long step within a `with` block, in a terminal or a notebook.

    Returns
    -------
    context manager
    """
    return listening(_bar)


@contextmanager
def _bar(title: str, total: float | None, unit: str) -> Iterator[Advance]:
    from rich import progress
    from rich.console import Console

    class Speed(progress.ProgressColumn):
        def render(self, task: progress.Task) -> Any:
            return f"{task.speed:,.0f} {unit}/s" if unit and task.speed else ""

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):  # a disabled bar may still print a line
        yield lambda _: None
        return
    clock = progress.TimeRemainingColumn() if total else progress.TimeElapsedColumn()
    with progress.Progress(
        title,
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        Speed(),
        clock,
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda done: bar.advance(task, done)
