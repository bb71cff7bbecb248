"""Tables 1 to 4 and Figure 2 of Vu and Parker (2016)."""

import numpy as np
from harness import table
from matplotlib.figure import Figure

import facetsense as fs

KS, FIGURE = (5, 10, 15, 20, 25, 30), "k-embeddings.png"


def paper_tables(data):
    text, questions = data.wiki(1), data.benchmark("questions-words.txt")
    words = fs.Word2Vec().fit(text)

    def fit(k, iterations=1):
        model = fs.SenseEmbeddings(
            "k-embeddings", k, word_model=words, iterations=iterations, n_examples=0
        )
        return model.fit(text), fs.evaluate_senses(model, questions)

    row, scores = table("K", "Embeddings", "Vocabulary", "Ratio", "Top-1", "Any of K", "Top-K"), {}
    for k in KS:
        model, scores[k] = fit(k)
        tagged = model._fitted.inventory.word_of[model._fitted.annotator.get().concepts() >= 0]
        sizes = len(tagged), len(np.unique(tagged))
        top_1, top_k = scores[k][-2:]
        row(k, *sizes, sizes[0] / sizes[1], top_1.baseline, top_1.score, top_k.baseline)

    row = table("Category", "Top-1", *(f"K={k}" for k in KS))
    for cells in list(zip(*scores.values(), strict=True))[:-2]:
        row(cells[0].measure, cells[0].baseline, *(cell.score for cell in cells))

    row, neighbours = table("Iterations at K=10", "Semantic", "Syntactic", "Any of K"), []
    for iterations in range(1, 6):
        model, found = fit(10, iterations)
        row(iterations, *(score.score for score in found[-4:-1]))
        for word in ("mercury", "fan") if iterations % 2 else ():
            neighbours += [
                (iterations, s.label, " ".join(s.neighbours[:5])) for s in model.senses(word)
            ]
    row = table("Iterations", "Sense", "Nearest")
    for word in "mercury", "fan":
        row(0, word, " ".join(other for other, _ in words.vectors_.most_similar(word, n=5)))
    for cells in neighbours:
        row(*cells)

    axes = Figure(figsize=(5, 3.2), layout="constrained").subplots()
    axes.plot(KS, [scores[k][-1].baseline for k in KS], "s-", label="CBOW, top-K")
    axes.plot(KS, [scores[k][-1].score for k in KS], "o-", label="K-embeddings, any of K")
    axes.plot(KS, [scores[k][-2].baseline for k in KS], ":", label="CBOW, top-1")
    axes.set(xlabel="K", ylabel="analogy accuracy", ylim=(0, 1))
    axes.legend(frameon=False)
    axes.figure.savefig(FIGURE)
    print(f"\nFigure 2 is in {FIGURE}.")
