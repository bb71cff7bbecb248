// The arithmetic of facets/queries.py and steering.py. A matrix is a list of rows.
function decode(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}

function rowsOf(numbers, width) {
  const row = (_, i) => numbers.subarray(i * width, (i + 1) * width);
  return Array.from({ length: numbers.length / width }, row);
}

const unpack = (text, width, Type = Float32Array) => rowsOf(new Type(decode(text).buffer), width);

function unpackRounded({ numbers, unit, width }) {
  const whole = new Float32Array(new Int16Array(decode(numbers).buffer));
  return rowsOf(whole.map((number) => number * unit), width);
}

function dot(a, b) {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

function times(matrix, vector) {
  const products = new Float32Array(matrix.length);
  for (let i = 0; i < matrix.length; i++) products[i] = dot(matrix[i], vector);
  return products;
}

function remembered(make) {
  const known = new Map();
  return (key) => known.get(key) ?? known.set(key, make(key)).get(key);
}

const length = (vector) => Math.sqrt(dot(vector, vector)) || 1;
const items = unpackRounded(data.items);
const directions = unpack(data.directions, data.width);

/** The items in a facet or, for null, in the whole space. */
const view = remembered((facet) => {
  const points = facet ? unpackRounded(facet.points) : items;
  return { points, lengths: Float32Array.from(points, length) };
});

/** Every item's standard score along a word. */
const along = remembered((word) => times(items, directions[word]));

/** For every item, 1 if its text has exactly this word. */
const users = remembered((word) => {
  const isUser = new Uint8Array(items.length);
  let item = 0;
  for (const gap of decode(data.users[word])) {
    item += gap;
    if (gap < 255) isUser[item] = 1;
  }
  return isUser;
});

/** The same for any of the word's forms. */
const mentions = remembered((word) =>
  data.forms[word].map(users).reduce((a, b) => a.map((uses, i) => uses | b[i])),
);

function best(scores, n, leftOut) {
  const top = [];
  scores.forEach((score, item) => {
    if (item === leftOut || (top.length === n && score <= top[n - 1].score)) return;
    top.splice(top.findLastIndex((other) => other.score >= score) + 1, 0, { item, score });
    top.length = Math.min(top.length, n);
  });
  return top;
}

function cosines(point, facet) {
  const { points, lengths } = view(facet);
  const size = length(point);
  return times(points, point).map((product, i) => product / (size * lengths[i]));
}

const similar = (item, facet, n) => best(cosines(view(facet).points[item], facet), n, item);

function median(numbers) {
  const sorted = numbers.toSorted();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const squashed = (gap) => Math.tanh(Math.max(gap, 0) / data.steering.high);

function lack(item, word) {
  const [levels, isUser] = [along(word), mentions(word)];
  if (!data.trusted[word]) return isUser.map((uses) => 1 - uses);
  const typical = median(levels.filter((_, i) => isUser[i])) || 0;
  const goal = Math.max(levels[item] + data.steering.step, data.steering.high, typical);
  return levels.map((level, i) => (squashed(goal - level) + 1 - isUser[i]) / 2);
}

function excess(item, word) {
  const [levels, isUser] = [along(word), mentions(word)];
  const goal = Math.min(levels[item] - data.steering.step, 0);
  return levels.map((level, i) => Math.max(squashed(level - goal) * data.trusted[word], isUser[i]));
}

function like(item, more, less, n) {
  const scores = cosines(items[item], null);
  const losses = [...more.map((word) => lack(item, word)), ...less.map((word) => excess(item, word))];
  for (const loss of losses) loss.forEach((amount, other) => (scores[other] -= amount));
  return best(scores, n, item);
}

/** Those of the words that all the given items have, strongest first. */
function sharedWords(words, ...given) {
  const scores = words.map((word) => Math.min(...given.map((i) => dot(directions[word], items[i]))));
  const strong = best(scores, 3).filter(({ score }) => score > data.notable);
  return strong.map(({ item }) => words[item]);
}
