"""For a researcher: each paper's method beside our default and its baseline.

python examples/papers.py TABLE.csv TEXT_COLUMN LABEL_COLUMN CORPUS ANALOGIES
"""

import sys

import polars as pl

import facetsense as fs

path, text, label, corpus, analogies = sys.argv[1:]

table = pl.read_csv(path, infer_schema=False)
for method in "inc-agg", "contrast":
    space = fs.ConceptualSpace(method=method).fit(table[text])
    print(f"\n{method}\n{fs.evaluate_facets(space, {label: table[label]}).classifiers}")

words = fs.Word2Vec().fit(corpus)  # phase 1, trained once for every K
for k in 5, 10:
    model = fs.SenseEmbeddings("k-embeddings", k, word_model=words).fit(corpus)
    print(f"\nK = {k}\n{fs.evaluate_senses(model, analogies)}")
