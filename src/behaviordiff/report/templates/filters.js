// Narrows the list of entries. The history keeps the choices, so that Back restores the menus and the list together.
const filters = document.querySelector("#filters");
if (filters) start();

function start() {
  const menus = [...filters.querySelectorAll("select")];
  const search = filters.querySelector("input");
  const controls = [...menus, search];
  const entries = [...document.querySelectorAll(".entry")].map((node) => ({
    node,
    words: simplified(node.dataset.words),
    values: Object.fromEntries(menus.map(({ name }) => [name, JSON.parse(node.dataset[name])])),
  }));
  // The entry that a link led to. It shows whatever the filters say, until they are changed.
  let linked = null;

  const show = () => {
    const words = simplified(search.value).split(/\s+/);
    const found = entries.filter((entry) => words.every((word) => entry.words.includes(word)));
    const chosenBy = (some) =>
      found.filter((entry) => some.every(({ name, value }) => !value || entry.values[name].includes(value)));
    for (const menu of menus) count(menu, chosenBy(menus.filter((other) => other !== menu)));
    const matching = new Set(chosenBy(menus).map(({ node }) => node));
    for (const { node } of entries) node.toggleAttribute("hidden", !matching.has(node) && node !== linked);
    const extra = linked && !matching.has(linked) ? `, and ${linked.id.replace("-", " ")}, which the link leads to` : "";
    const filtered = controls.some(({ value }) => value.trim());
    document.querySelector("#shown").textContent = filtered ? `Showing ${matching.size} of ${counted(entries.length)}${extra}` : "";
  };

  const remember = () => history.replaceState(Object.fromEntries(controls.map(({ name, value }) => [name, value])), "");

  // A link within the page makes a history entry that has no state yet.
  const restore = () => {
    if (history.state) controls.forEach((control) => (control.value = history.state[control.name] ?? ""));
    else remember();
    linked = null;
    show();
  };

  const change = () => {
    linked = null;
    show();
    remember();
  };

  filters.addEventListener("input", change);
  filters.querySelector("button").addEventListener("click", () => {
    controls.forEach((control) => (control.value = ""));
    change();
  });
  addEventListener("popstate", restore);
  addEventListener("reveal", ({ target }) => {
    linked = target.closest(".entry");
    show();
  });
  restore();
}

// Each option says how many entries would show if it were chosen.
function count(menu, entries) {
  const counts = new Map();
  for (const value of entries.flatMap(({ values }) => values[menu.name])) counts.set(value, (counts.get(value) ?? 0) + 1);
  for (const option of menu.querySelectorAll("[data-name]")) {
    option.textContent = `${option.dataset.name} (${counted(counts.get(option.value) ?? 0)})`;
  }
}

function counted(number) {
  return `${number} ${number === 1 ? "entry" : "entries"}`;
}

function simplified(text) {
  return text.normalize("NFKD").replace(/[\u0300-\u036f"“”]/g, "").toLowerCase();
}
