"""For a data scientist: facets of a table, queries, and features for a classifier.

python examples/catalogue.py TABLE.csv TEXT_COLUMN NAME_COLUMN LABEL_COLUMN
"""

import sys

import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

import facetsense as fs

path, text, name, label = sys.argv[1:]
table = pl.read_csv(path, infer_schema=False).drop_nulls([text, label])
known, new = train_test_split(table, random_state=0)

space = fs.ConceptualSpace().fit(known[text], names=known[name])
print(space.summary())

first, second = space.facets_[0].words[:2]
item = space.rank(first, n=1)[0]
print(f"\nLike {item.name!r} in {space.facets_[0].name!r} alone:")
print(space.similar(item.row, facet=0, n=5))
print(f"\nLike it overall, but with more {second!r} and less {first!r}:")
print(space.like(item.row, more=second, less=first, n=5))

classifier = LogisticRegression(C=10).fit(space.coordinates(), known[label])
accuracy = classifier.score(space.transform(new[text]), new[label])
print(f"\nAccuracy on new rows: {accuracy:.2f}")

fs.explore(space, "catalogue.html")
