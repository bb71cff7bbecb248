"""The real loader, on a model in ONNX form that is small enough to build here."""

import json
import multiprocessing
import pickle
import shutil
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import planted
import pytest
from onnx import TensorProto, helper, numpy_helper

import facetsense as fs
from facetsense.facets.embedding import encoder, encoder_files
from facetsense.facets.embedding.encoder import DEFAULT_MODEL, Encoder
from facetsense.formats import model_file
from facetsense.formats.migration import migrated
from facetsense.formats.model_file import nested, read_model, write_model
from facetsense.progress import listening
from facetsense.vectors import unit_rows

WORDS = ["[UNK]", "[CLS]", "[SEP]", "oak", "steel", "wool", "query", "passage", ":"]
WORDS += [word for words in planted.FACETS.values() for word in words]
VECTORS = np.random.default_rng(0).normal(size=(len(WORDS), 32)).astype(np.float32)
PROMPTS = {"prompts": {"query": "query: ", "passage": "passage: "}}
COMMIT = "a" * 40


def rows(text):
    return VECTORS[[WORDS.index(word) for word in text.split()]]


def mean(*passages):
    vectors = [rows(f"[CLS] {passage} [SEP]").mean(axis=0) for passage in passages]
    return unit_rows(unit_rows(np.array(vectors)).mean(axis=0))


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-5)


def graph(*nodes, output="last_hidden_state", vectors=VECTORS):
    """Looks up each token's vector as `tokens`, which the nodes may go on from."""
    outputs = [output] if nodes else ["tokens"]
    made = helper.make_graph(
        [helper.make_node("Gather", ["vectors", "input_ids"], ["tokens"]), *nodes],
        "look-up",
        [
            helper.make_tensor_value_info(name, TensorProto.INT64, [None, None])
            for name in ("input_ids", "attention_mask")
        ],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(vectors, "vectors")],
    )
    model = helper.make_model(made, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    return model.SerializeToString()


@pytest.fixture
def model(write):
    """Writes the folder `model`, and adds files to it."""

    def add(files, folder="model"):
        for name, content in files.items():
            is_json = isinstance(content, dict | list)
            write(f"{folder}/{name}", json.dumps(content) if is_json else content)
        return folder

    vocabulary = {word: i for i, word in enumerate(WORDS)}
    cut = {"direction": "Right", "max_length": 4, "strategy": "LongestFirst", "stride": 0}
    tokenizer = {
        "version": "1.0",
        "truncation": cut,
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    add({"tokenizer.json": tokenizer, "onnx/model.onnx": graph(), "config.json": {}})
    add({"tokenizer_config.json": {"model_max_length": 512}})
    return add


@pytest.fixture
def hub(model, tmp_path, monkeypatch):
    """Serves the folders under `hub` into an empty cache, and notes each request."""
    requests = []

    def model_info(name, timeout):
        requests.append(name)
        if not (folder := Path("hub", name)).is_dir():
            raise OSError("No connection")
        files = [path.relative_to(folder).as_posix() for path in folder.rglob("*.*")]
        return SimpleNamespace(sha=COMMIT, siblings=[SimpleNamespace(rfilename=f) for f in files])

    def download(name, file, revision):
        requests.append(file)
        path = tmp_path / f"cache/models--{name.replace('/', '--')}/snapshots/{revision}/{file}"
        path.parent.mkdir(parents=True, exist_ok=True)
        return shutil.copy(Path("hub", name, file), path)

    monkeypatch.setattr(huggingface_hub, "model_info", model_info)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    for module in (encoder, encoder_files):
        monkeypatch.setattr(module, "user_cache_path", lambda _: tmp_path / "own")
    shutil.copytree("model", f"hub/{DEFAULT_MODEL}")
    return requests


class Means:
    def encode(self, texts):
        return [mean(" ".join(w for w in text.split() if w in WORDS)) for text in texts]


def test_a_folders_model_gives_the_mean_of_its_tokens(model):
    texts = ["oak steel wool", ["wool"], " ", {"oak": 1, "steel": 0}, "wool", "\ud800"]
    expected = [mean("oak steel wool"), mean("wool"), np.zeros(32), mean("oak"), mean("wool")]
    assert_close(Encoder.of("model").documents(texts), [*expected, mean("[UNK]")])
    assert_close(Encoder.of(Path("model")).queries([""]), np.zeros((1, 32)))
    assert Encoder.of("model").queries([]).shape == (0, 32)


@pytest.mark.parametrize(
    ("pooling", "weights"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, [1, 0, 0, 0]),
        ({"pooling_mode": "cls"}, [1, 0, 0, 0]),
        ({"pooling_mode_lasttoken": True}, [0, 0, 0, 1]),
        ({"pooling_mode_weightedmean_tokens": True}, [1, 2, 3, 4]),
    ],
)
def test_the_models_own_pooling_is_followed(model, pooling, weights):
    found = Encoder.of(model({"1_Pooling/config.json": pooling})).documents(["oak wool"])
    assert_close(found[0], unit_rows(weights @ rows("[CLS] oak wool [SEP]")))


def test_queries_and_documents_have_their_own_prompts(model):
    prompted = Encoder.of(model({"config_sentence_transformers.json": PROMPTS}))
    assert_close(prompted.queries(["oak"]), [mean("query : oak")])
    assert_close(prompted.documents(["oak"]), [mean("passage : oak")])
    unpooled = Encoder.of(model({"1_Pooling/config.json": {"include_prompt": False}}))
    assert_close(unpooled.queries(["oak"])[0], unit_rows(rows("oak [SEP]").mean(axis=0)))


def test_e5_gets_the_prompts_of_its_model_card(model):
    found = Encoder.of(shutil.copytree("model", "e5-small-v2")).queries(["oak"])
    assert_close(found, [mean("query : oak")])


def test_a_long_text_is_read_whole_in_equal_passages(model):
    parts = ["oak " * 100, "steel " * 100, "wool " * 100]
    assert_close(Encoder.of("model").documents(["".join(parts)]), [mean(*parts)])
    model({"sentence_bert_config.json": {"max_seq_length": 6, "do_lower_case": True}})
    short = Encoder.of(model({"config_sentence_transformers.json": PROMPTS}))
    expected = mean("passage : oak steel", "passage : wool")
    assert_close(short.documents(["Oak steel WOOL"]), [expected])


def test_int8_weights_are_preferred_and_no_text_affects_another(model):
    quantised = graph(
        helper.make_node("DynamicQuantizeLinear", ["tokens"], ["bytes", "scale", "zero"]),
        helper.make_node("DequantizeLinear", ["bytes", "scale", "zero"], ["last_hidden_state"]),
    )
    int8 = Encoder.of(model({"onnx/model_quantized.onnx": quantised}))
    together = int8.documents(WORDS[3:])
    np.testing.assert_array_equal(together, [int8.documents([word])[0] for word in WORDS[3:]])
    assert 1e-5 < np.abs(together[0] - mean("oak")).max() < 1e-2


def test_layers_after_the_pooling_must_be_in_the_graph(model):
    model({"modules.json": [{"type": "sentence_transformers.models.Dense", "path": "2_Dense"}]})
    with pytest.raises(fs.FacetsenseError, match="layers that its ONNX file lacks"):
        Encoder.of("model").documents(["oak"])
    node = helper.make_node("ReduceMax", ["tokens"], ["sentence_embedding"], axes=[1], keepdims=0)
    whole = Encoder.of(model({"model_quantized.onnx": graph(node, output="sentence_embedding")}))
    assert_close(whole.documents(["oak"])[0], unit_rows(rows("[CLS] oak [SEP]").max(axis=0)))


@pytest.mark.parametrize(
    "naming",
    [
        {"README.md": "---\nbase_model:\n- maker/base\n---\n"},
        {"config.json": {"_name_or_path": "maker/base"}},
    ],
)
def test_an_export_follows_its_base_model_and_then_needs_no_network(model, hub, naming):
    model(naming, f"hub/{DEFAULT_MODEL}")
    with pytest.warns(UserWarning, match="made from maker/base.* cannot be reached"):
        assert_close(Encoder.of(True).queries(["oak"]), [mean("oak")])
    model({"1_Pooling/config.json": {"pooling_mode": "cls"}}, "hub/maker/base")
    assert_close(Encoder.of(True).queries(["oak"]), unit_rows(rows("[CLS]")))
    hub.clear()
    saved = json.loads(json.dumps(Encoder.of(True).state()))
    assert saved["revision"] == COMMIT
    assert_close(Encoder.from_state(saved).queries(["oak"]), unit_rows(rows("[CLS]")))
    with pytest.warns(UserWarning, match="made from maker/base.* Copy its"):
        Encoder.of(model(naming))
    assert not hub


def test_a_model_that_another_program_downloaded_is_found_offline(hub, write):
    shutil.copytree("model", f"cache/models--maker--other/snapshots/{COMMIT}")
    write("cache/models--maker--other/refs/main", COMMIT)
    assert_close(Encoder.of("maker/other").queries(["oak"]), [mean("oak")])


def test_what_is_no_encoder_is_refused(model, hub):
    model({"model.safetensors": b"", "tokenizer.json": {}}, "hub/maker/torch")
    ragged = SimpleNamespace(encode=lambda texts: [1.0, 2.0])
    for given, message in [
        ("maker/torch", "has no onnx/model.onnx. Name an ONNX export"),
        ("maker/missing", "Cannot load the encoder 'maker/missing': No connection"),
        (model({"onnx/model.onnx": b"cut short"}), "Cannot load the encoder 'model'"),
        ("./missing", "There is no folder"),
        (3, "encoder must be True"),
        (Means, "encoder must be True"),
        (ragged, "a row of finite numbers for each"),
    ]:
        with pytest.raises(fs.FacetsenseError, match=message):
            Encoder.of(given).documents(["oak"])


def test_a_sentence_transformer_gets_passages_and_is_told_of_queries():
    class Transformer(Means):
        max_seq_length = 256

        def encode_query(self, texts):
            return self.encode([f"query {text}" for text in texts])

    parts, given = ["oak " * 60, "wool " * 60], Encoder.of(Transformer())
    assert_close(given.documents(["".join(parts), "oak"]), [mean(*parts), mean("oak")])
    assert_close(given.queries(["oak"]), [mean("query oak")])


def test_an_object_is_given_again_to_a_loaded_model(films, write):
    space = fs.ConceptualSpace(3, encoder=Means()).fit(films["text"])
    space.save("saved")
    fs.load("saved").save("saved")
    assert fs.load("saved").similar(0) == space.similar(0)
    with pytest.raises(fs.FacetsenseError, match=r"a Means, .*load\(path, encoder="):
        fs.load("saved").embed(["robot"])
    assert_close(fs.load("saved", encoder=Means()).embed(films["text"]), space.embedding_)
    narrow = SimpleNamespace(encode=lambda texts: np.ones((len(texts), 2)))
    with pytest.raises(fs.FacetsenseError, match="vectors of 2 numbers"):
        fs.load("saved", encoder=narrow).embed(["robot"])


def test_a_folder_is_found_from_elsewhere_and_after_a_move(model, films, tmp_path, monkeypatch):
    def check(space):
        assert_close(space.embed(films["text"][:5]), fitted.embedding_[:5])

    Path("first/saved").mkdir(parents=True)
    fitted = fs.ConceptualSpace(3, encoder=shutil.move("model", "first")).fit(films["text"])
    monkeypatch.chdir("first/saved")
    check(pickle.loads(pickle.dumps(fitted)))
    fitted.save("space")
    fs.load("space").save("../space")
    monkeypatch.chdir(tmp_path)
    shutil.move("first", "second")
    for path in ("second/saved/space", "second/space"):
        check(loaded := fs.load(path))
        assert Path(loaded.encoder) == Path("second/model").resolve()
    shutil.move("second/model", "apart")
    with pytest.raises(fs.FacetsenseError, match="has moved"):
        fs.load("second/space").embed(["robot"])
    check(fs.load("second/space", encoder="apart"))


def test_format_1_has_only_the_name_of_its_encoder(monkeypatch):
    def with_encoder(version, kind, params, state):
        assert state["placement.encoder"] is None
        return migrated(version, kind, params, state | {"placement.encoder": "model"})

    monkeypatch.setattr(model_file, "migrated", with_encoder)
    space = fs.load(Path(__file__).parents[1] / "golden/format-1/contrast.model")
    assert space._fitted.embedder.get().encoder == Encoder("model")


@pytest.mark.parametrize("length", [1, 5])
def test_a_model_of_an_earlier_release_reads_as_it_did(model, films, length):
    space = fs.ConceptualSpace(3).fit(
        films["text"], vectors=length * np.array(Means().encode(films["text"]))
    )
    space.save("old")
    saved = read_model("old")
    encoder = nested("embedder.encoder", Encoder("model").state())
    write_model("old", saved._replace(state=saved.state | encoder))
    model(
        {
            "config_sentence_transformers.json": PROMPTS,
            "1_Pooling/config.json": {"pooling_mode": "cls"},
        }
    )
    model({"onnx/model_quantized.onnx": graph(vectors=-VECTORS)})
    start = "oak " * 200 + "steel " * 310
    expected = space.embed(["any"], [length * mean(start)])
    assert_close((loaded := fs.load("old")).embed([start + "wool " * 99]), expected)
    loaded.save("new")
    assert_close(fs.load("new").embed([start + "wool " * 99]), expected)


def test_the_option_takes_a_name_or_none(hub, folder, run):
    for option, expected in [("--encoder", True), ("--encoder model", "model"), ("", None)]:
        run(f"facets fit {option} --n-facets 3 films.csv -o new")
        assert fs.load("new").encoder == expected
        assert bool(fs.load("new")._fitted.embedder.get().encoder) == bool(expected)


def test_only_many_texts_have_a_progress_bar(model):
    totals = []
    with listening(lambda title, total, unit: totals.append(total) or nullcontext(lambda _: None)):
        Encoder.of("model").queries(["oak", "wool"])
        Encoder.of("model").documents(list(map(str, range(300))))
    assert totals == [300]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_encodes(model):
    texts, loaded = ["oak", "steel wool " * 20_000], Encoder.of("model")
    expected = loaded.documents(texts)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_close(pool.apply_async(loaded.documents, [texts]).get(60), expected)
