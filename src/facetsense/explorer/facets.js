// The views of a facets model: the overview, a facet's map, and an item.
const NEIGHBOURS = 6;
const RESULTS = 12;
const OWN_WORDS = 100;
const sharedNames = new Set(
  data.names.toSorted().filter((name, i, sorted) => name === sorted[i - 1]),
);
const searchWords = searcher(data.words);
const spellWord = (word) => data.words[word] ?? data.rareForms[word - data.words.length];

function spellItem(item) {
  const name = data.names[item];
  return name && !sharedNames.has(name) ? name : `${name}#${data.rows[item]}`;
}

function ranking(matches, viewOf, explain = () => []) {
  const line = ({ item, score }) => {
    const why = el("span.why.soft.small", {}, explain(item).map(spellWord).join(", "));
    const link = el("a", { href: address(viewOf(data.rows[item])) }, spellItem(item));
    const figure = el("span.score.soft.small", {}, score.toFixed(2));
    return el("li", { "data-row": data.rows[item] }, el("span", {}, link, why), figure);
  };
  return el("ol.ranking", {}, matches.map(line));
}

function facetTitle(number, item) {
  const href = address({ facet: number, item: data.rows[item] });
  return el("h2", {}, el("a", { href }, data.facets[number].name));
}

function wordChips(number, current, withColours) {
  const chip = (word, i) => {
    const href = address({ facet: number, word: spellWord(word) });
    const dot = el("span.dot", { style: { background: colour(i) } });
    const attributes = { href, id: `word-${number}-${i}`, "aria-current": word === current };
    return el("a.chip", attributes, withColours && i < COLOURED_WORDS ? dot : null, spellWord(word));
  };
  return chips(data.facets[number].words.map(chip));
}

const reliability = (facet) => meter(facet.reliability, `reliability ${facet.reliability.toFixed(2)}`);

function overview() {
  const card = (facet, number) => {
    const examples = facet.words.slice(0, 3).map((word) => {
      const [{ item }] = best(along(word), 1);
      const link = el("a", { href: address({ item: data.rows[item] }) }, spellItem(item));
      return el("li", {}, link, el("span.score.soft.small", {}, spellWord(word)));
    });
    const body = [reliability(facet), wordChips(number), el("h3", {}, "Examples")];
    return el("section.card", {}, facetTitle(number), body, el("ul.ranking", {}, examples));
  };
  return [
    el("h1", {}, `${data.facets.length} ways in which ${count(items.length)} items differ`),
    el("p.soft", {}, "Open a facet's map, or search for an item to see what is like it in each."),
    el("div.grid", {}, data.facets.map(card)),
  ];
}

function mapView(number, item, word) {
  const facet = data.facets[number];
  const here = (row) => ({ facet: number, item: row });
  const shown = word >= 0 ? word : facet.words[0];
  const matches = item >= 0 ? similar(item, facet, RESULTS) : best(along(shown), RESULTS);
  const link = item >= 0 && el("a", { href: address({ item: data.rows[item] }) }, spellItem(item));
  const heading = link ? ["Nearest to ", link] : `Most ${spellWord(shown)}`;
  const named = [...(link ? [item] : []), ...matches.map((match) => match.item)];
  const tab = ({ name }, i) => {
    const href = address({ facet: i, item: data.rows[item] });
    return el("a.chip", { href, id: `facet-${i}`, "aria-current": i === number }, name);
  };
  const side = [
    wordChips(number, link ? -1 : shown, true),
    el("h2", {}, heading),
    ranking(matches, here),
    el("h3", {}, "Related words"),
    el("span.soft.small", {}, facet.related.join(", ")),
  ];
  const map = facetMap(facet, named, (chosen) => go(here(data.rows[chosen])));
  return [
    el("h1", {}, facet.name),
    el("nav.chips", { "aria-label": "Facets" }, data.facets.map(tab)),
    el("div.split", {}, map, el("section.card", {}, side)),
  ];
}

function steering(item, chosen) {
  const changed = (side, words) => {
    const { more, less } = { ...chosen, [side]: words };
    return { item: data.rows[item], more: more.map(spellWord), less: less.map(spellWord) };
  };
  const control = (side, sign) => {
    const remove = (word) => {
      const href = address(changed(side, chosen[side].filter((other) => other !== word)));
      const attributes = { href, "aria-label": `Remove ${spellWord(word)}` };
      return el(`a.chip.${side}`, attributes, `${sign} ${spellWord(word)} ×`);
    };
    const choose = (word) => go(changed(side, [...new Set([...chosen[side], word])]));
    const search = { id: side, label: `${side} …`, search: searchWords, spell: spellWord, choose };
    return [el("h3", {}, `But ${side}`), finder(search), chips(chosen[side].map(remove))];
  };
  const matches = like(item, chosen.more, chosen.less, RESULTS);
  const own = best(times(directions, items[item]), OWN_WORDS).map((word) => word.item);
  const explain = (other) => {
    const used = (words) => words.filter((word) => users(word)[other]);
    const asked = chosen.more.flatMap((word) => used(data.forms[word]).slice(0, 1));
    return [...new Set([...asked, ...sharedWords(used(own), item, other)])];
  };
  const plain = [...chosen.more, ...chosen.less].filter((word) => !data.trusted[word]);
  const caveat = `The texts say little about ${plain.map(spellWord).join(", ")}, so only mentions count.`;
  const note = plain.length ? el("p.soft.small", {}, caveat) : null;
  const controls = [...control("more", "+"), ...control("less", "−"), note];
  const results = ranking(matches, (row) => ({ item: row }), explain);
  return el("section.card", { id: "like" }, el("h2", {}, "Like it overall"), controls, results);
}

function itemView(item, chosen) {
  const card = (facet, number) => {
    const own = sharedWords(facet.words, item).map(spellWord).join(", ") || "nothing stands out";
    const nearest = ranking(similar(item, facet, NEIGHBOURS), (row) => ({ item: row }));
    const body = [facetTitle(number, item), el("span.soft.small", {}, own), nearest];
    return el("section.card", { id: `in-${number}` }, body);
  };
  const cards = el("div.grid.narrow", {}, data.facets.map(card));
  return [
    el("h1", {}, spellItem(item)),
    el("p.soft", {}, "What is like it overall, and in each respect alone."),
    el("div.split.flipped", {}, steering(item, chosen), cards),
  ];
}

function render(parameters) {
  const words = (key) => parameters.getAll(key).map((word) => data.words.indexOf(word));
  const known = (key) => words(key).filter((word) => word >= 0);
  const number = (key) => Number.parseInt(parameters.get(key), 10);
  const item = data.rows.indexOf(number("item"));
  if (data.facets[number("facet")]) return mapView(number("facet"), item, words("word")[0]);
  return item < 0 ? overview() : itemView(item, { more: known("more"), less: known("less") });
}

start(render, {
  label: "Search for an item ( / )",
  search: searcher(data.names),
  spell: spellItem,
  choose: (item) => go({ item: data.rows[item] }),
});
// Work out each facet's coordinates between frames, so that the first question is quick too.
for (const facet of [null, ...data.facets]) setTimeout(() => view(facet), 20);
