// Called twice, it gives what has changed on each element in between, as [element, new values].
({ second }) => {
  const PROPERTIES = ["display", "visibility", "opacity", "color", "background-color", "background-image", "filter", "pointer-events"];
  const valuesOf = (element) => {
    const style = getComputedStyle(element);
    const pictures = [...element.children].filter((child) => /^(img|svg|canvas|video|iframe)$/.test(child.localName));
    return {
      ...Object.fromEntries(PROPERTIES.map((name) => [name, style.getPropertyValue(name)])),
      ...Object.fromEntries(["disabled", "href", "src"].map((name) => [name, String(element.getAttribute(name) ?? "absent")])),
      pictures: String(pictures.filter((child) => child.checkVisibility() && child.getBoundingClientRect().width > 2).length),
      scrollTop: element.scrollTop,
    };
  };
  const still = [...bd.indexOf.keys()].filter((element) => element.isConnected && !bd.motion?.moving.has(element));
  const now = new Map(still.map((element) => [element, valuesOf(element)]));
  // The browser scrolls too, to keep its place when something above it grows.
  const scrolls = bd.ask("motion").some(([, answer]) => answer.scrolled);
  if (!second) return void (bd.beforeLateTimers = now);

  const changed = new Map();
  for (const [element, values] of now) {
    const before = bd.beforeLateTimers?.get(element) ?? values;
    // What an element inherits is told of its parent.
    const inherits = (name) => /^(color|visibility|pointer-events)$/.test(name) && now.get(element.parentElement)?.[name] === values[name];
    const names = Object.keys(values).filter((name) => values[name] !== before[name] && !inherits(name) && (scrolls || name !== "scrollTop"));
    // How far it scrolls depends on the layout, and on where the keyboard walk has left it.
    const entries = names.map((name) => (name === "scrollTop" ? ["scroll position", "changes"] : [name, values[name].toWellFormed()]));
    if (entries.length) changed.set(bd.indexOf.get(element), Object.fromEntries(entries));
  }
  return [...changed];
}
