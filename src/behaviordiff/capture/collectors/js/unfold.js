// Lays the page out for its screenshot, and returns the function that undoes that.
(tree, leftOut) => {
  const saved = new Map();
  const force = (element, styles) => {
    if (!saved.has(element)) saved.set(element, element.getAttribute("style"));
    for (const [name, value] of Object.entries(styles)) element.style.setProperty(name, value, "important");
  };
  const pinned = (height) => ({
    "box-sizing": "border-box",
    height: `${height}px`,
    "min-height": `${height}px`,
    "max-height": "none",
  });

  // Unfolding may start transitions and animations, which must not be caught halfway.
  const sheets = bd.roots().map((root) => {
    const sheet = new (root.defaultView ?? root.ownerDocument.defaultView).CSSStyleSheet();
    sheet.replaceSync(`*, ::before, ::after {
      transition: none !important; animation-duration: 0s !important; animation-delay: 0s !important }
      ${leftOut.map((one) => `:is(${one}), :is(${one}) *, :is(${one})::backdrop, :is(${one}) ::backdrop { opacity: 0 !important }`).join("")}
      ${bd.ignored.has(root.host) ? ":host { opacity: 0 !important }" : ""}`);
    root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
    return [root, sheet];
  });

  // Opacity does not reach the top layer, or what `display: contents` holds. So what takes no room is taken away.
  for (const element of [...bd.ignored].filter(({ style }) => style)) {
    const neighbours = [element.parentElement, element.nextElementSibling];
    const layout = () => JSON.stringify(neighbours.map((one) => one?.getBoundingClientRect()));
    const { width, height } = element.getBoundingClientRect();
    force(element, { opacity: "0", visibility: "hidden" });
    if (width && height && !/fixed|absolute/.test(getComputedStyle(element).position)) continue;
    const [before, shown] = [layout(), element.style.cssText];
    force(element, { display: "none" });
    if (layout() !== before) element.style.cssText = shown;
    else if (bd.indexOf.has(element)) tree.elements[bd.indexOf.get(element)].rendered = false;
  }

  for (const { element, computed } of tree.elements) {
    if (computed?.contentVisibility === "auto") force(element, { "content-visibility": "visible" });
    if (element.matches(":focus")) force(element, { "caret-color": "transparent" });
  }

  // Each piece of a text is placed on its own, a fraction of a pixel from where the whole would be.
  const pieces = tree.nodes.filter(({ texts }) => texts?.length > 1).map(({ texts }) => [texts, texts.map(({ data }) => data)]);
  for (const [texts, data] of pieces) texts.forEach((text, place) => (text.data = place ? "" : data.join("")));

  // An app that scrolls inside a box gets a taller box. A taller viewport would change what `vh` means.
  const page = document.scrollingElement ?? document.documentElement;
  const area = ({ element }) => element.clientWidth * element.clientHeight;
  const [main] = tree.elements
    .filter(({ view, computed }) => view === window && /auto|scroll/.test(computed?.overflowY))
    .filter(({ element }) => element !== page && element.scrollHeight > element.clientHeight + 1)
    .sort((a, b) => area(b) - area(a));
  const scrolled = main?.element.scrollTop;
  if (main && page.scrollHeight <= innerHeight * 1.1 && area(main) >= innerWidth * innerHeight * 0.3) {
    const extra = main.element.scrollHeight - main.element.clientHeight;
    const heights = [...main.element.children].map((child) => [child, child.getBoundingClientRect().height]);
    for (let element = main.element; element; element = element.parentElement ?? element.getRootNode().host) {
      heights.push([element, element.getBoundingClientRect().height + extra]);
    }
    for (const [element, height] of heights) {
      const holdsMain = element.contains(main.element);
      force(element, pinned(height));
      if (holdsMain && getComputedStyle(element).position === "fixed") force(element, { position: "absolute" });
    }
  }

  return () => {
    for (const [element, style] of saved) {
      // Through the object model, because a content security policy may forbid setting the attribute.
      element.style.cssText = style ?? "";
      if (style === null) element.removeAttribute("style");
    }
    for (const [texts, data] of pieces) texts.forEach((text, place) => (text.data = data[place]));
    if (main) main.element.scrollTop = scrolled;
    for (const [root, sheet] of sheets) root.adoptedStyleSheets = root.adoptedStyleSheets.filter((other) => other !== sheet);
  };
}
