"""Generated texts whose facets and senses are known."""

import numpy as np

FACETS = {
    "setting": ["desert", "jungle", "ocean", "city", "village", "hong kong"],
    "hero": ["robot", "pirate", "wizard", "detective", "cowboy", "doctor"],
    "mood": ["scary", "funny", "gory", "romantic", "tragic", "cheerful"],
}
_FRAMES = {
    "setting": "It is set in {} today.",
    "hero": "We meet one {} who",
    "mood": "so very {} indeed!",
}
TOPICS = {
    "river": "river water shore fish boat stream mud flood reeds otter current bridge",
    "money": "money loan credit cash interest account debt fund rate teller coin deposit",
    "music": "guitar song band drum melody chord album singer tune concert piano lyrics",
    "stone": "granite cliff quarry boulder mineral lava pebble gravel basalt slate ore cave",
    "court": "king queen man woman crown throne palace prince royal reign castle duke",
    "sport": "goal team match coach league score player season trophy referee pitch fans",
}
AMBIGUOUS = {"bank": ("river", "money"), "rock": ("music", "stone")}


def _made_up(random, n):
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    return ["".join(random.choice(syllables, 3)) for _ in range(n)]


def catalogue(n=600, seed=0):
    """Columns `name` and `text`, and one of labels for each facet."""
    random, lexicon = np.random.default_rng(seed), np.random.default_rng(0)
    cues = {word: _made_up(lexicon, 6) for words in FACETS.values() for word in words}
    filler = _made_up(lexicon, 150)
    table = {"name": ["Alien", "Heat", *(f"Film {i}" for i in range(2, n))], "text": []}
    table |= {facet: random.choice(words, n).tolist() for facet, words in FACETS.items()}
    for row in range(n):
        parts = list(random.choice(filler, 8))
        for facet in FACETS:
            word = table[facet][row]
            parts += [_FRAMES[facet].format(word)] * (random.random() < 0.8)
            parts += list(random.choice(cues[word], 3))
        table["text"].append(" ".join(random.permutation(parts)))
    return table


def sentences(n=4000, seed=0):
    """Token lists, and the topic of each."""
    random = np.random.default_rng(seed)
    lines, topics = [], random.choice(list(TOPICS), n).tolist()
    for topic in topics:
        tokens = [*random.choice(TOPICS[topic].split(), 9), *random.choice(["the", "on", "a"], 3)]
        tokens += [w for w, own in AMBIGUOUS.items() if topic in own and random.random() < 0.5]
        lines.append(random.permutation(tokens).tolist())
    return lines, topics


def corpus_text(n=4000, seed=0):
    return "".join(f"{' '.join(tokens).capitalize()}.\n" for tokens in sentences(n, seed)[0])
