"""From a plain text file to vectors, each trainer in a fresh process with the same settings."""

import numpy as np
from harness import process, table

import facetsense as fs

SHARED = "window=5, min_count=5, negative=5, sample=1e-3, epochs=5, workers=2"
PROGRAMS = {
    "facetsense": """import facetsense
vectors = facetsense.Word2Vec({size}, sg={sg}, alpha={alpha}, {shared}).fit({text!r}).vectors_
words, matrix = vectors.words, vectors.matrix""",
    "gensim": """from gensim.models import Word2Vec
vectors = Word2Vec(corpus_file={text!r}, vector_size={size}, sg={sg}, alpha={alpha}, {shared}).wv
words, matrix = vectors.index_to_key, vectors.vectors""",
    "fastText": """import fasttext
model = fasttext.train_unsupervised({text!r}, model="skipgram" if {sg} else "cbow", dim={size},
    lr={alpha}, ws=5, minCount=5, neg=5, t=1e-3, epoch=5, thread=2, maxn=0)
words, matrix = model.words, model.get_input_matrix()""",
}
KEEP = "\nimport numpy; numpy.savez({out!r}, words=words[:30_000], matrix=matrix[:30_000])"


def beside_peers(data):
    text, out = str(data.wiki(3)), str(data.scratch / "vectors.npz")
    row = table("Model", "Trainer", "Seconds", "Times ours", "Analogies")
    for size, sg in (100, False), (100, True), (300, False):
        fs.Word2Vec(size, sg=sg).fit(["compile the kernel " * 999])
        values = {"size": size, "sg": sg, "alpha": 0.025 if sg else 0.05, "shared": SHARED}
        times = []
        for name, program in list(PROGRAMS.items())[: 3 if (size, sg) == (100, False) else 2]:
            times.append(process("-c", (program + KEEP).format(text=text, out=out, **values))[0])
            with np.load(out) as kept:
                accuracy = data.analogies(fs.WordVectors(kept["words"].tolist(), kept["matrix"]))
            row(
                f"{'Skip-gram' if sg else 'CBOW'}, {size}-d",
                name,
                times[-1],
                times[-1] / times[0],
                accuracy,
            )
