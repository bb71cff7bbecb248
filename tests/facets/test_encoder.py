"""The real loader, on a model in ONNX form that is small enough to build here."""

import json

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers

import facetsense as fs
from facetsense.facets.embedding.encoder import encode_sentences
from facetsense.vectors import unit_rows

WORDS = ["[PAD]", "[UNK]", "oak", "steel", "wool"]
VECTORS = np.random.default_rng(0).normal(size=(len(WORDS), 8)).astype(np.float32)


@pytest.fixture
def model_folder(write):
    tokenizer = Tokenizer(models.WordLevel({w: i for i, w in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    write("model/tokenizer.json", tokenizer.to_str())
    write("model/config.json", json.dumps({"pad_token_id": 0}))
    write("model/tokenizer_config.json", json.dumps({"model_max_length": 64, "pad_token": "[PAD]"}))
    write("model/special_tokens_map.json", "{}")
    graph = helper.make_graph(
        [helper.make_node("Gather", ["vectors", "input_ids"], ["last_hidden_state"])],
        "look-up",
        [
            helper.make_tensor_value_info(name, TensorProto.INT64, [None, None])
            for name in ("input_ids", "attention_mask")
        ],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, [None, None, 8])],
        [numpy_helper.from_array(VECTORS, "vectors")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    return write("model/onnx/model.onnx", model.SerializeToString()).parents[1].resolve()


def test_a_folders_model_gives_the_mean_of_its_tokens(model_folder):
    found = encode_sentences(
        str(model_folder), ["oak steel wool", ["wool"], {"oak": 1, "steel": 0}]
    )
    expected = unit_rows(np.array([VECTORS[2:].mean(axis=0), VECTORS[4], VECTORS[2]]))
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_folder_without_its_model_is_refused(model_folder):
    (model_folder / "onnx" / "model.onnx").unlink()
    with pytest.raises(fs.FacetsenseError, match="Cannot load the encoder"):
        encode_sentences(str(model_folder), ["oak"])
