"""Write a tiny model of each kind in today's format, with its answers.

Run `python -m golden.make` in `tests` once for each new format version. Older folders stay.
"""

import json
from pathlib import Path

import planted

import facetsense as fs
from facetsense.formats.model_file import FORMAT_VERSION


def answers(model):
    if model.kind == "words":
        found = [model.vectors_.most_similar("river", n=3), model.context_vectors_["loan"].tolist()]
    elif model.kind == "senses":
        senses = [
            [s.label, s.count, s.neighbours, s.context_words, s.examples]
            for s in model.senses("bank")
        ]
        found = [senses, model.tag("A loan from the bank"), model.vectors_["bank#2"].tolist()]
    else:
        placed = model.transform(["One pirate in Hong Kong"])[0].tolist()
        found = [model.summary(), model.similar("Alien", 0, n=3), model.rank("robot", 3), placed]
    return json.loads(json.dumps(found))


if __name__ == "__main__":
    lines, films = planted.sentences(1500)[0], planted.catalogue(200)
    small = {"vector_size": 16, "workers": 1, "epochs": 20}
    spaces = {m: fs.ConceptualSpace(2, 3, m, space_dim=12) for m in ("contrast", "inc-agg")}
    models = {
        "words": fs.Word2Vec(**small).fit(lines),
        "topics": fs.SenseEmbeddings(n_examples=1, keep_texts=True, **small).fit(lines),
        "k-embeddings": fs.SenseEmbeddings(
            "k-embeddings", 3, n_examples=1, keep_texts=True, **small
        ).fit(lines),
        **{name: space.fit(films["text"], names=films["name"]) for name, space in spaces.items()},
    }
    folder = Path(__file__).with_name(f"format-{FORMAT_VERSION}")
    folder.mkdir()
    for name, model in models.items():
        model.save(folder / f"{name}.model")
        (folder / f"{name}.json").write_text(json.dumps(answers(model)) + "\n")
