"""The default sense method: its scores, its time and its memory."""

from harness import command, table

import facetsense as fs


def default_method(data):
    fs.SenseEmbeddings().fit(data.wiki(1).read_text()[:500_000].splitlines())  # compiles
    path, times = data.scratch / "model", []
    row = table("Text", "Measure", "Senses", "One vector", "Coverage")
    for name, parts in ("wiki-1", [1]), ("all four", [1, 2, 3, 4]):
        usage = command("senses", "fit", *map(data.wiki, parts), "-o", path)
        times.append((f"`senses fit` on {name}", *usage[:2]))
        model = fs.load(path)
        scores = [
            fs.evaluate_senses(model, data.benchmark(b)) for b in ("coarsewsd20", "scws", "wic")
        ]
        for score in scores[0][-1], *scores[1], *scores[2]:
            row(name, *score[:4])
    for title, arguments in {
        "`senses tag` on wiki-1, as text": ("tag", path, data.wiki(1)),
        "The same as JSON Lines": ("tag", path, data.wiki(1), "--json"),
        "`senses concordance` on wiki-1": ("concordance", path, "bank#2", data.wiki(1)),
        "`senses show`": ("show", path, "bank"),
    }.items():
        times.append((title, *command("senses", *arguments)[:2]))
    row = table("Command", "Seconds", "GB")
    for cells in times:
        row(*cells)
    row = table("Sense", "Share", "Like", "Near")
    for word in "mercury", "fan", "bank", "cell", "java":
        for s in model.senses(word):
            row(
                s.label, f"{s.share:.0%}", " ".join(s.neighbours[:4]), " ".join(s.context_words[:5])
            )
