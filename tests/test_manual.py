import re
import runpy
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [
    page
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    if re.search("```(python|sh)\n", page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_examples_run(page, folder, run):
    names, examples = {}, 0
    for language, code in re.findall(
        r"```(python|sh)\n(.*?)```", page.read_text("utf-8"), re.DOTALL
    ):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            examples += 1
        for command in re.findall("^facetsense (.*)", code, re.MULTILINE):
            run(command)
            examples += 1
    assert examples


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("catalogue.py films.csv plot title mood", r"Accuracy on new rows: (1\.00|0\.9)"),
        ("corpus.py corpus.txt news.txt", r"news\.txt +(bank|rock)#2"),
        ("papers.py films.csv plot mood corpus.txt questions-words.txt", "baseline top-5"),
    ],
)
def test_the_walk_throughs(line, expected, folder, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", line.split())
    runpy.run_path(str(ROOT / "examples" / sys.argv[0]))
    assert re.search(expected, capsys.readouterr().out)
