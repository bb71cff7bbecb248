"""The `facetsense` command. Each command imports what it needs when it runs, to start fast."""

import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    from facetsense.cli.streams import guarded_streams, results_status

    with guarded_streams():
        return _run(arguments) or results_status()


def _run(arguments: Sequence[str] | None) -> int:
    from cyclopts import CycloptsError

    from facetsense.cli.app import app
    from facetsense.cli.display import reporting, say
    from facetsense.cli.streams import StreamError
    from facetsense.errors import FacetsenseError

    try:
        with reporting():
            app(arguments, exit_on_error=False, print_error=False, result_action="return_value")
            sys.stdout.flush()
    except CycloptsError as error:
        say(f"Error: {error} See --help.")
        return 2
    except FacetsenseError as error:
        say(f"Error: {error}")
        return 1
    except MemoryError:
        say("Error: out of memory. Raise --min-count, or ask for fewer dimensions.")
        return 1
    except KeyboardInterrupt:
        say("Stopped.")
        return 130
    except StreamError:  # `results_status` reports it
        pass
    return 0
