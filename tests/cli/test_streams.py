import errno
import io
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

import facetsense as fs
from facetsense.cli import demo_data, display, main, streams

QUERIES = [
    "--help",
    "--version",
    "words similar corpus.words river",
    "words similar corpus.words river --json",
    "senses tag corpus.senses corpus.txt",
]


class Failing(io.RawIOBase):
    def __init__(self, code, is_terminal):
        self.code, self.is_terminal = code, is_terminal

    def writable(self):
        return True

    def isatty(self):
        return self.is_terminal

    def write(self, data):
        raise OSError(self.code, os.strerror(self.code))


def failing(code, is_terminal=False):
    return io.TextIOWrapper(Failing(code, is_terminal))


@pytest.fixture
def unread_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        yield pipe


def in_a_shell(line, program="-m facetsense", **streams):
    """A process of its own, for closed descriptors and the interpreter's flush at exit."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONUNBUFFERED"}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    command = f"'{sys.executable}' {program} {line}"
    return subprocess.run(command, shell=True, text=True, env=environment, **streams)


@pytest.mark.parametrize("query", QUERIES)
def test_results_that_cannot_be_written(folder, run, query):
    with redirect_stdout(failing(errno.ENOSPC)):
        (message,) = run(query, status=1).err.splitlines()
    assert "stdout: No space left" in message
    with redirect_stdout(failing(errno.EPIPE)):
        assert not run(query, status=141).err


@pytest.mark.parametrize("stream", [failing(errno.EPIPE), failing(errno.EIO, is_terminal=True)])
def test_a_fit_goes_on_without_its_messages_and_bars(folder, run, stream, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    with redirect_stderr(stream):
        run("words fit corpus.txt -o new")
        run("words fit missing.txt -o new", status=1)
        run("words fit --unknown", status=2)
    assert "river" in fs.load("new").vectors_


@pytest.mark.parametrize(("code", "status"), [(errno.EPIPE, 0), (errno.ENOSPC, 1)])
def test_work_goes_on_after_results_that_are_lost(tmp_path, code, status):
    with redirect_stdout(failing(code)), streams.guarded_streams():
        display.write("a summary")
        display.say_saved(tmp_path / "model")
        assert streams.results_status() == status


def test_a_saved_fit_is_done_though_nobody_reads_its_summary(folder, run):
    with redirect_stdout(failing(errno.EPIPE)):
        run("facets fit films.csv -o new --n-facets 3 --space-dim 30")
    assert len(fs.load("new").facets_) == 3


def test_a_stream_of_text_alone(folder):
    with redirect_stdout(io.StringIO()) as out:
        assert main(["words", "similar", "corpus.words", "river"]) == 0
    assert "similarity" in out.getvalue()


@pytest.mark.parametrize("redirect", [">&-", ">/dev/full"])
def test_a_full_or_closed_stdout_gives_one_message(folder, redirect):
    if redirect == ">/dev/full" and not Path("/dev/full").exists():
        pytest.skip("This system has no /dev/full.")
    process = in_a_shell(f"words similar corpus.words river {redirect}")
    assert (process.returncode, process.stderr.count("\n")) == (1, 1)
    assert "Cannot write the results" in process.stderr


def test_a_reader_that_has_left(folder, unread_pipe):
    query = in_a_shell("words similar corpus.words river", stdout=unread_pipe)
    assert (query.returncode, query.stderr) == (141, "")
    fit = in_a_shell("words fit news.txt -o new", stdout=unread_pipe, stderr=unread_pipe)
    assert fit.returncode == 0
    assert "river" in fs.load("new").vectors_


def test_no_file_takes_the_place_of_a_closed_stream(tmp_path):
    program = """if True:
        from facetsense.cli.display import say
        from facetsense.cli.streams import guarded_streams
        with guarded_streams(), open("file", "w") as file:
            say("a message")
            file.write(str(file.fileno()))"""
    process = in_a_shell("<&- >&- 2>&-", f"-c '{program}'", cwd=tmp_path)
    assert process.returncode == 0
    assert int((tmp_path / "file").read_text()) > 2


def test_the_demo_shows_pips_error(tmp_path, run, monkeypatch):
    failure = subprocess.CompletedProcess([], 1, "", "ERROR: certificate verify failed\n")
    monkeypatch.setattr(demo_data, "user_cache_path", lambda name: tmp_path)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: failure)
    assert "pip: ERROR: certificate verify failed" in run(f"demo --out {tmp_path}", status=1).err
