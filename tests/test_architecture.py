"""What docs/architecture.md promises."""

import ast
import doctest
import inspect
import pkgutil
import sys
from dataclasses import dataclass, fields
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import planted
import pytest
from numba.core.dispatcher import Dispatcher

import facetsense as fs
from facetsense.facets import methods as facet_methods
from facetsense.facets.discovery.loop import Steps
from facetsense.facets.discovery.subspace import main_subspace
from facetsense.facets.method import Method as FacetMethod
from facetsense.senses import methods as sense_methods
from facetsense.senses.annotators.interface import Annotation, Annotator, Method
from facetsense.senses.numbering import UNKNOWN
from facetsense.text.corpus import LINE_END
from facetsense.word2vec.settings import Settings

MODULES = [
    import_module(module.name) for module in pkgutil.walk_packages(fs.__path__, "facetsense.")
]


@dataclass
class Counts:
    """An embedding: the counts themselves."""

    @classmethod
    def fit(cls, counts, size, seed):
        return cls()

    def embed(self, counts):
        return counts.toarray()

    def state(self):
        return {"fitted": True}

    @classmethod
    def from_state(cls, state):
        return cls()


def test_a_facet_method_is_one_record_and_one_line(monkeypatch, films, folder, run):
    def moods(data, settings, items, words):
        yield np.array([data.words.index(word) for word in planted.FACETS["mood"]])

    method = FacetMethod(
        min_count=lambda n_items: 60,
        max_item_share=0.5,
        joins_phrases=False,
        takes_seeds=False,
        embedding=Counts,
        word_vectors=lambda lines, words, given, seed: np.ones((len(words), 1), np.float32),
        steps=Steps(moods, main_subspace, incremental=False),
        tuned={},
    )
    monkeypatch.setitem(facet_methods.METHODS, "moods", method)
    run("facets fit films.csv --method moods -o new")
    space = fs.load("new")
    assert [facet.words for facet in space.facets_] == [tuple(planted.FACETS["mood"])]
    assert {"hong", "hong kong"} & set(space.vocabulary_) == {"hong"}
    assert space.embedding_.shape[1] == len(space.vocabulary_)
    np.testing.assert_allclose(space.transform("films.csv"), space.coordinates(), atol=1e-5)


@dataclass
class Capitals(Annotator):
    """A word that is ever written with a capital has two senses."""

    starts: np.ndarray = None
    margin = 1

    @classmethod
    def fit(cls, data):
        ids = data.corpus.shards.shard
        words, n_senses = ids.read(0, len(ids)), np.ones(len(data.words.vectors), int)
        positions = np.flatnonzero(words != LINE_END)
        n_senses[words[positions][list(map(cls.is_capital, data.written(positions, 1)))]] = 2
        return cls(np.append(0, np.cumsum(n_senses)))

    @staticmethod
    def is_capital(excerpt):
        return excerpt.text[excerpt.start : excerpt.end].istitle()

    def annotate(self, ids, written=None):
        known = np.flatnonzero((ids != LINE_END) & (ids < len(self.starts) - 1))
        senses = np.where(ids == LINE_END, LINE_END, UNKNOWN).astype(np.int32)
        senses[known] = self.starts[ids[known]]
        split = known[np.diff(self.starts)[ids[known]] > 1]
        if written:
            senses[split] += np.array(list(map(self.is_capital, written(split, 1))), bool)
        return Annotation(senses, np.ones(len(ids), np.float32))

    def context(self, ids, position):
        return np.zeros(1, np.float32)

    def state(self):
        return {"starts": self.starts}

    @classmethod
    def from_state(cls, state):
        return cls(state["starts"])


def test_an_annotator_is_one_module_and_one_line(monkeypatch, write, run):
    method = Method(Capitals, max_senses=2, iterates=False, starts_by_share=False)
    monkeypatch.setitem(sys.modules, "capitals", SimpleNamespace(METHOD=method))
    monkeypatch.setitem(sense_methods.METHODS, "capitals", "capitals")
    write("a.txt", planted.corpus_text(300).lower().replace("the bank", "the Bank"))
    run("senses fit a.txt --method capitals -o model")
    model = fs.load("model").set_params(method="topics")
    assert [len(model.senses(word)) for word in ("bank", "rock")] == [2, 1]
    assert [tag.label for tag in model.tag("Bank, bank; Rock")] == ["bank#2", "bank#1", "rock#1"]
    assert model.disambiguate(["the", ",", "Bank"], 2).label == "bank#2"
    assert {row.text[row.start : row.end] for row in model.concordance("bank#2")} == {"Bank"}


def test_no_code_asks_which_method_it_is_in():
    names = {*facet_methods.METHODS, *sense_methods.METHODS}
    for module in MODULES:
        if module.__name__ != "facetsense.formats.migration":  # which speaks of files of the past
            for node in ast.walk(ast.parse(inspect.getsource(module) or "pass")):
                if isinstance(node, ast.Compare):
                    assert not names & {
                        getattr(n, "value", 0)
                        for n in ast.walk(node)
                        if isinstance(n, ast.Constant)
                    }


def test_every_parameter_of_the_trainer_reaches_both_models_and_commands(folder, run):
    names = {field.name for field in fields(Settings)}
    assert names == set(fs.Word2Vec().get_params()) <= set(fs.SenseEmbeddings().get_params())
    matrices = []
    for kind, rate in (("words", 0.05), ("senses", 0.05), ("senses", 0)):
        run(f"{kind} fit news.txt --min-alpha {rate} --workers 1 -o {kind}")
        model = fs.load(kind)
        matrices.append(getattr(model, "word_vectors_", model.vectors_).matrix)
    assert [np.array_equal(matrices[0], other) for other in matrices[1:]] == [True, False]


def test_no_cached_kernel_bakes_in_a_constant_from_another_file():
    # Numba's cache would not notice a change to one. These two are part of the model format.
    assert (LINE_END, UNKNOWN) == (-1, 2**31 - 1)
    for module in MODULES:
        tree = ast.parse(inspect.getsource(module) or "pass")
        imports = (node for node in tree.body if isinstance(node, ast.ImportFrom))
        ours = {
            a.name for node in imports if node.module.startswith("facetsense") for a in node.names
        }
        for value in vars(module).values():
            if isinstance(value, Dispatcher) and value.__module__ == module.__name__:
                assert ours & set(value.py_func.__code__.co_names) <= {"LINE_END", "UNKNOWN"}


def public_callables():
    for name in fs.__all__:
        value = getattr(fs, name)
        if not inspect.isclass(value):
            yield name, value
        elif not issubclass(value, Exception):
            members = inspect.getmembers(
                value, lambda m: inspect.isfunction(m) or inspect.ismethod(m)
            )
            yield from ((f"{name}.{k}", method) for k, method in members if not k.startswith("_"))
            if name not in ("Facet", "Sense", "Value"):
                yield name, value


@pytest.mark.parametrize(("name", "function"), list(public_callables()))
def test_every_public_name_documents_its_parameters_and_result(name, function):
    text, signature = inspect.getdoc(function), inspect.signature(function)
    entries = text.partition("Parameters\n----------\n")[2].splitlines()
    documented = {
        n.strip("* ") for line in entries if line[:1] != " " for n in line.split(" :")[0].split(",")
    }
    assert set(signature.parameters) - {"self"} <= documented
    if not inspect.isclass(function):
        assert ("Returns\n-------" in text) == (signature.return_annotation is not None)


@pytest.mark.parametrize(
    "name", ["ConceptualSpace", "Documents", "SenseEmbeddings", "Word2Vec", "WordVectors"]
)
def test_the_docstrings_examples_run(name):
    (example,) = (t for t in doctest.DocTestFinder().find(getattr(fs, name), name) if t.examples)
    assert not doctest.DocTestRunner().run(example).failed
