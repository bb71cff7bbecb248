// What both pages share: elements, the address, the search box and the frame.
const data = JSON.parse(document.getElementById("data").textContent);
const SUGGESTIONS = 8;

/** Children that are strings become text nodes, so a user's text is never parsed. */
function el(tagAndClasses, attributes = {}, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null));
  return node;
}

/** The address of a view. A list repeats its key, and null leaves it out. */
function address(view) {
  const pairs = Object.entries(view).flatMap(([key, values]) =>
    [values].flat().filter((value) => value != null).map((value) => [key, value]),
  );
  return `#${new URLSearchParams(pairs)}`;
}

const go = (view) => (location.hash = address(view));
const count = (number) => number.toLocaleString("en");
const loose = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const colour = (i) => `hsl(${(215 + i * 137.5) % 360} 62% ${i % 2 ? 58 : 46}%)`;
const chips = (children) => el("div.chips", {}, children);

function meter(share, caption) {
  const bar = el("div.bar", {}, el("span", { style: { width: `${100 * share}%` } }));
  return el("div.meter.soft.small", {}, bar, caption);
}

/** A search over `texts`: exact matches first, then those that start with the query. */
function searcher(texts) {
  let keys;
  return (query) => {
    keys ??= texts.map(loose);
    const wanted = loose(query.trim());
    const tiers = [[], [], []];
    keys.forEach((key, i) => {
      const place = key.indexOf(wanted);
      if (place >= 0) tiers[key === wanted ? 0 : place === 0 ? 1 : 2].push(i);
    });
    return wanted ? tiers.flat().slice(0, SUGGESTIONS) : [];
  };
}

function finder({ id, label, search, spell, choose }) {
  let found = [];
  let active = 0;
  const list = el("ul", { id: `${id}-list`, role: "listbox", hidden: "" });
  const input = el("input", {
    id,
    type: "search",
    role: "combobox",
    placeholder: label,
    autocomplete: "off",
    "aria-label": label,
    "aria-controls": list.id,
    "aria-expanded": "false",
    oninput() {
      [found, active] = [search(input.value), 0];
      show(input.value.trim() !== "");
    },
    onblur: () => show(false),
    onkeydown(event) {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step && found.length) {
        event.preventDefault();
        active = (active + step + found.length) % found.length;
        show(true);
      } else if (event.key === "Enter" && found.length) pick(found[active]);
      else if (event.key === "Escape") show(false);
    },
  });
  function pick(choice) {
    [input.value, found] = ["", []];
    show(false);
    choose(choice);
  }
  function show(isOpen) {
    const options = found.map((choice, i) => {
      const onmousedown = (event) => (event.preventDefault(), pick(choice));
      const attributes = { id: `${id}-${i}`, role: "option", "aria-selected": i === active };
      return el("li", { ...attributes, onmousedown }, spell(choice));
    });
    list.replaceChildren(...(options.length ? options : [el("li.soft", {}, "No match")]));
    list.hidden = !isOpen;
    input.setAttribute("aria-expanded", isOpen);
    input.setAttribute("aria-activedescendant", isOpen && found.length ? `${id}-${active}` : "");
  }
  return el("div.finder", {}, input, list);
}

/** `render` turns the address's parameters into the page's content. */
function start(render, search) {
  const main = document.querySelector("main");
  const root = document.documentElement;
  document.title = document.getElementById("home").textContent = data.title;
  document.getElementById("search").append(finder({ id: "find", ...search }));
  document.querySelector("footer").textContent = [...data.notes, "Made with facetsense."].join(" ");
  document.getElementById("theme").addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.style.colorScheme = (root.style.colorScheme || system) === "dark" ? "light" : "dark";
    draw();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input")) return;
    event.preventDefault();
    document.getElementById("find").focus();
  });
  function draw() {
    const [focused, heading] = [document.activeElement.id, main.querySelector("h1")?.textContent];
    main.replaceChildren(...render(new URLSearchParams(location.hash.slice(1))));
    (document.getElementById(focused) ?? main).focus({ preventScroll: true });
    if (main.querySelector("h1").textContent !== heading) scrollTo(0, 0);
  }
  addEventListener("hashchange", draw);
  draw();
}
