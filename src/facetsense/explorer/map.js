// A facet's map on a canvas: drag, pinch, wheel or keys to move, and click to choose an item.
const MAP_UNIT = 16000;
const COLOURED_WORDS = 8;
const camera = remembered(() => ({ x: 0, y: 0, zoom: 1 }));
const mapPoints = remembered((facet) => unpack(facet.map, 2, Int16Array));

/** The items of each of the first words, and last those that have none of them. */
const colourGroups = remembered((facet) => {
  const scores = facet.words.slice(0, COLOURED_WORDS).map(along);
  const groups = Array.from({ length: scores.length + 1 }, () => []);
  items.forEach((_, item) => {
    const own = scores.map((score) => score[item]);
    const most = Math.max(...own);
    groups[most > 1 ? own.indexOf(most) : scores.length].push(item);
  });
  return groups;
});

/** `named` are the items to label, the most important first. */
function facetMap(facet, named, choose) {
  const [points, eye] = [mapPoints(facet), camera(facet)];
  const label = `Map of ${facet.name}. Arrow keys move it; plus and minus zoom.`;
  const canvas = el("canvas", { id: "map", tabindex: 0, role: "img", "aria-label": label });
  const pen = canvas.getContext("2d");
  const pointers = new Map();
  let [width, height, hovered, travelled] = [0, 0, null, 0];
  const scale = () => (Math.min(width, height) / 2.25) * eye.zoom;
  const place = (x, y) => [width / 2 + (x - eye.x) * scale(), height / 2 - (y - eye.y) * scale()];
  const placeOf = (item) => place(points[item][0] / MAP_UNIT, points[item][1] / MAP_UNIT);

  function drawLabel(text, [x, y], font, taken) {
    if (x < 0 || y < 0 || x > width || y > height) return;
    pen.font = `${font} system-ui, sans-serif`;
    const size = pen.measureText(text).width;
    const lefts = [x + 7, x - 7 - size].filter((left) => left > 0 && left + size < width);
    const boxes = [0, -15, 15].flatMap((dy) => lefts.map((left) => [left, y + dy, size]));
    const box = boxes.find(([left, top]) =>
      taken.every(([l, t, s]) => Math.abs(t - top) > 14 || l > left + size + 4 || left > l + s + 4),
    );
    if (!box) return;
    taken.push(box);
    pen.strokeText(text, box[0], box[1] + 4);
    pen.fillText(text, box[0], box[1] + 4);
  }

  function drawCrowd() {
    const groups = colourGroups(facet);
    const size = Math.min(Math.max(190 / Math.sqrt(items.length), 1.8) * eye.zoom ** 0.35, 7);
    const visible = [];
    for (let i = groups.length - 1; i >= 0; i--) {
      [pen.fillStyle, pen.globalAlpha] = i + 1 < groups.length ? [colour(i), 0.7] : ["#8b909a", 0.35];
      for (const item of groups[i]) {
        const [x, y] = placeOf(item);
        if (x < 0 || y < 0 || x > width || y > height) continue;
        pen.fillRect(x - size / 2, y - size / 2, size, size);
        visible.push(item);
      }
    }
    pen.globalAlpha = 1;
    return visible;
  }

  function draw() {
    const [ink, paper] = [getComputedStyle(canvas).color, getComputedStyle(frame).backgroundColor];
    pen.clearRect(0, 0, width, height);
    const visible = drawCrowd();
    const marked = [hovered, ...named].filter((item) => item != null);
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth, pen.globalAlpha] = [ink, ink, 1, 0.3];
    pen.beginPath();
    for (const arrow of facet.arrows) {
      pen.moveTo(...place(0, 0));
      pen.lineTo(...place(...arrow));
    }
    pen.stroke();
    [pen.strokeStyle, pen.lineWidth, pen.lineJoin, pen.globalAlpha] = [paper, 3.5, "round", 1];
    for (const item of marked.toReversed()) {
      pen.beginPath();
      pen.arc(...placeOf(item), item === named[0] ? 6 : 3.5, 0, 2 * Math.PI);
      pen.stroke();
      pen.fill();
    }
    const taken = [];
    const name = (item) => drawLabel(data.names[item].slice(0, 40), placeOf(item), "12px", taken);
    const first = new Set([hovered, named[0]].filter((item) => item != null));
    first.forEach(name);
    facet.words.forEach((word, i) => {
      drawLabel(data.words[word], place(...facet.arrows[i]), "600 14px", taken);
    });
    new Set([...marked, ...(visible.length < 150 ? visible : [])]).difference(first).forEach(name);
  }

  function move(dx, dy, factor = 1, [x, y] = [width / 2, height / 2]) {
    const before = scale();
    eye.zoom = Math.min(Math.max(eye.zoom * factor, 0.7), 200);
    const change = 1 / before - 1 / scale();
    eye.x += (x - width / 2) * change - dx / scale();
    eye.y -= (y - height / 2) * change - dy / scale();
    draw();
  }

  function itemAt([x, y]) {
    const distance = (_, item) => Math.hypot(placeOf(item)[0] - x, placeOf(item)[1] - y);
    const [nearest] = best(points.map((point, item) => -distance(point, item)), 1);
    return nearest.score > -12 ? nearest.item : null;
  }

  const spot = (event) => [event.offsetX, event.offsetY];
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, spot(event));
    travelled = 0;
  };
  canvas.onpointermove = (event) => {
    const [now, before] = [spot(event), pointers.get(event.pointerId)];
    if (!before) return hovered === (hovered = itemAt(now)) || draw();
    const [, other] = [...pointers].find(([id]) => id !== event.pointerId) ?? [];
    const gap = (from) => Math.hypot(from[0] - other[0], from[1] - other[1]) || 1;
    pointers.set(event.pointerId, now);
    travelled += Math.hypot(now[0] - before[0], now[1] - before[1]);
    if (other) move(0, 0, gap(now) / gap(before), other);
    else move(now[0] - before[0], now[1] - before[1]);
  };
  canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onpointerup = (event) => {
    pointers.delete(event.pointerId);
    const item = travelled < 5 ? itemAt(spot(event)) : null;
    if (item != null) choose(item);
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    move(0, 0, Math.exp(-event.deltaY / 400), spot(event));
  };
  const keys = {
    ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60],
    "+": [0, 0, 1.5], "=": [0, 0, 1.5], "-": [0, 0, 1 / 1.5],
  };
  canvas.onkeydown = (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    move(...keys[event.key]);
  };
  new ResizeObserver(() => {
    if (!canvas.isConnected) return;
    [width, height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    draw();
  }).observe(canvas);

  const button = (text, name, onclick) => el("button.plain", { "aria-label": name, onclick }, text);
  const buttons = [
    button("+", "Zoom in", () => move(...keys["+"])),
    button("−", "Zoom out", () => move(...keys["-"])),
    button("Reset", "Reset", () => (Object.assign(eye, { x: 0, y: 0, zoom: 1 }), draw())),
  ];
  const hint = el("span.hint.soft.small", {}, "Drag, zoom, or click an item");
  const frame = el("div.card.map", {}, canvas, el("div.zoom", {}, buttons), hint);
  return frame;
}
