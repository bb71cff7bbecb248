import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import facetsense as fs

# The others fit on arrays of numbers.
CHECKS = """
    check_estimator_cloneable check_estimator_repr check_estimator_tags_renamed
    check_valid_tag_types
    check_no_attributes_set_in_init check_parameters_default_constructible check_mixin_order
    check_do_not_raise_errors_in_init_or_set_params check_get_params_invariance check_set_params
"""


@pytest.mark.parametrize("kind", [fs.ConceptualSpace, fs.SenseEmbeddings, fs.Word2Vec])
def test_its_checks_that_apply_to_text(kind):
    for name in CHECKS.split():
        getattr(estimator_checks, name)(kind.__name__, kind())
    assert clone(kind()).get_params() == kind().get_params()


@pytest.mark.parametrize(
    "ask",
    [
        lambda: fs.ConceptualSpace().transform(["a text"]),
        lambda: fs.ConceptualSpace().get_feature_names_out(),
        lambda: fs.SenseEmbeddings().tag("a text"),
        lambda: fs.SenseEmbeddings().concordance("a", ["a text"]),
        lambda: fs.Word2Vec().save("model"),
    ],
)
def test_a_question_before_fit(ask):
    with pytest.raises(NotFittedError, match="call fit") as error:
        ask()
    assert isinstance(pickle.loads(pickle.dumps(error.value)), fs.FacetsenseError)


@pytest.mark.filterwarnings("error")
def test_the_second_argument_is_y(space, films):
    assert make_pipeline(clone(space)).fit(films["text"], films["mood"])[0].names_[:2] == ["0", "1"]
    with pytest.warns(UserWarning, match="names="):
        assert clone(space).fit(films["text"], films["name"]).names_[0] == "0"


def test_a_column_of_texts(space, films):
    expected, table = space.transform(films["text"]), pd.DataFrame(films)
    for column in (
        np.array(films["text"])[:, None],
        table[["text"]],
        table[["text"]].to_numpy().tolist(),
    ):
        np.testing.assert_allclose(space.transform(column), expected)
    with pytest.warns(UserWarning, match="600 of 600 items have no usable text"):
        space.transform(table[["name", "text"]].to_numpy())
    by_column = make_column_transformer((clone(space), ["text"]))
    np.testing.assert_allclose(by_column.fit_transform(table), expected, atol=1e-4)


def test_dataframes_out(space, films):
    texts = pd.Series(films["text"], index=films["name"])
    pipeline = clone(make_pipeline(clone(space), StandardScaler()).set_output(transform="pandas"))
    table = pipeline.fit_transform(texts)
    assert list(table.index) == films["name"]
    assert list(table) == list(pipeline[0].get_feature_names_out())
    with sklearn.config_context(transform_output="polars"):
        assert space.transform(texts).columns == list(space.get_feature_names_out())


def test_parameters_may_be_arrays(films, tmp_path):
    space = fs.ConceptualSpace(
        np.int64(2),
        seed_words={"who": np.array(["robot", "wizard"])},
        exclude_words=np.array(["pirate", "gory"]),
        language=np.array(["en", "de"]),
        space_dim=np.int32(20),
    )
    clone(space).fit(films["text"]).save(tmp_path / "model")
    fitted = pickle.loads(pickle.dumps(fs.load(tmp_path / "model")))
    assert {"robot", "cowboy", "pirate"} & set(fitted.facets_[0].words) == {"robot", "cowboy"}
    assert "pirate" in repr(space)
