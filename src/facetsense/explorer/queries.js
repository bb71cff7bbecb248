// The arithmetic of facets/queries.py. A matrix is a list of rows.
function unpack(text, width, Type = Float32Array) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  const numbers = new Type(bytes.buffer);
  const row = (_, i) => numbers.subarray(i * width, (i + 1) * width);
  return Array.from({ length: numbers.length / width }, row);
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
const items = unpack(data.items, data.width);
const directions = unpack(data.directions, data.width);

/** The items in a facet or, for null, in the whole space. */
const view = remembered((facet) => {
  const basis = facet && unpack(facet.basis, data.width);
  const points = basis ? items.map((item) => times(basis, item)) : items;
  return { points, lengths: Float32Array.from(points, length) };
});

/** Every item's standard score along a word. */
const along = remembered((word) => times(items, directions[word]));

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

function like(item, more, less, n) {
  const { step, high, penalty, passes } = data.steering;
  const steers = [...more.map((word) => [word, 1]), ...less.map((word) => [word, -1])];
  const goals = steers.map(([word, sign]) =>
    Math.max(sign * along(word)[item] + step, sign > 0 ? high : 0),
  );
  let point = items[item];
  for (let pass = 0; pass < passes; pass++) {
    steers.forEach(([word, sign], i) => {
      const gap = Math.max(goals[i] - sign * dot(directions[word], point), 0);
      const stride = (sign * gap) / length(directions[word]) ** 2;
      point = point.map((value, j) => value + stride * directions[word][j]);
    });
  }
  const scores = cosines(point, null);
  steers.forEach(([word, sign], i) => {
    along(word).forEach((score, other) => {
      const gap = Math.max(goals[i] - sign * score, 0);
      scores[other] -= (penalty * Math.tanh(gap / high)) / steers.length;
    });
  });
  return best(scores, n, item);
}

/** Those of the words that all the given items have, strongest first. */
function sharedWords(words, ...given) {
  const scores = words.map((word) => Math.min(...given.map((i) => dot(directions[word], items[i]))));
  const strong = best(scores, 3).filter(({ score }) => score > data.notable);
  return strong.map(({ item }) => words[item]);
}
