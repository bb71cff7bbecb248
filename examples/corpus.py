"""For a linguist: a corpus's ambiguous words, their lines, and tagged text.

python examples/corpus.py TEXT...
"""

import sys
from pathlib import Path

import facetsense as fs

files = [Path(name) for name in sys.argv[1:]]
with fs.progress_bars():
    model = fs.SenseEmbeddings().fit(files)

ambiguous = model.ambiguous(10)
print(ambiguous)

for sense in model.senses(ambiguous[0].word):
    print(f"\n{sense.label}, like {', '.join(sense.neighbours[:5])}:")
    print(model.concordance(sense, files, n=3))
print(f"\n{model.count_senses(files, ambiguous[0].word)}")

model.tag_corpus(files, "tagged.txt")
model.vectors_.write("senses.vec")
fs.explore(model, "corpus.html")
