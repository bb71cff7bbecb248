// The views of a senses model: the most ambiguous words, and one word.
const sensesOf = new Map(
  data.words.map(([word, senses]) => {
    const total = senses.reduce((sum, [uses]) => sum + uses, 0) || 1;
    const named = ([uses, neighbours, clues, examples]) => ({
      uses, share: uses / total, neighbours, clues, examples,
    });
    return [word, senses.map(named)];
  }),
);
const words = [...sensesOf.keys()];
const percent = (share) => (share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const dot = (i) => el("span.dot", { style: { background: colour(i) } });

function shareBar(senses) {
  const part = ({ share }, i) => el("span", { style: { flex: share, background: colour(i) } });
  const uses = senses.reduce((sum, sense) => sum + sense.uses, 0);
  return el("div.meter.soft.small", {}, el("div.bar", {}, senses.map(part)), `${count(uses)} uses`);
}

function browse() {
  const card = (word) => {
    const line = ({ clues }, i) => el("div.small", {}, dot(i), clues.slice(0, 3).join(", ") || "…");
    const body = [el("h2", {}, word), shareBar(sensesOf.get(word)), ...sensesOf.get(word).map(line)];
    return el("a.card", { href: address({ word }) }, body);
  };
  const lead = data.ambiguous.length ? "Each sense is shown by the words near it." : "There are none.";
  return [
    el("h1", {}, "The most ambiguous words"),
    el("p.soft", {}, `${lead} Search for any other word above.`),
    el("div.grid.narrow", {}, data.ambiguous.map(card)),
  ];
}

function wordView(word) {
  const senses = sensesOf.get(word);
  const chip = (other) =>
    sensesOf.has(other)
      ? el("a.chip", { href: address({ word: other }) }, other)
      : el("span.chip.soft", {}, other);
  const quote = (example) => {
    const spell = (token) => [token === word ? el("mark", {}, token) : token, " "];
    return el("blockquote", {}, example.split(" ").flatMap(spell));
  };
  const part = (title, content) => (content.length ? [el("h3", {}, title), ...content] : []);
  const listed = (others) => (others.length ? [chips(others.map(chip))] : []);
  const card = (sense, i) => {
    const size = el("span.soft.small", {}, `${percent(sense.share)}, ${count(sense.uses)} uses`);
    return el(
      "section.card.sense",
      {},
      el("h2", {}, dot(i), `${word}#${i + 1} `, size),
      part("Like", listed(sense.neighbours)),
      part("Found near", listed(sense.clues)),
      part("Examples", sense.examples.map(quote)),
    );
  };
  return [el("h1", {}, word), el("div.stack", {}, shareBar(senses), senses.map(card))];
}

start(
  (parameters) => (sensesOf.has(parameters.get("word")) ? wordView(parameters.get("word")) : browse()),
  {
    label: "Search for a word ( / )",
    search: searcher(words),
    spell: (i) => words[i],
    choose: (i) => go({ word: words[i] }),
  },
);
