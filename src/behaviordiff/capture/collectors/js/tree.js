// Lists the page's elements and text in document order, through open shadow roots and same-origin frames.
({ selector, ignore, mask, watched, mostNodes, mostDepth, secretName }, styles) => {
  const tree = { nodes: [], elements: [], secrets: [], cuts: new Set(), ignored: 0, masked: 0 };
  const SECRET = new RegExp(secretName, "i");
  const TEXTLESS = /^(textarea|iframe|canvas|video|audio|object)$/;
  const matches = (element, selectors) => selectors.some((one) => element.matches(one));
  // A framework's hydration state repeats what the page shows, in a form that each build lays out anew.
  const hydration = "#__NEXT_DATA__, #__NUXT_DATA__, [data-nuxt-data], [data-sveltekit-fetched], #ng-state, #serverApp-state, [id^=vike_], [id^='unhead:']";
  const holdsData = (script) => /^(importmap|speculationrules|application\/(.+\+)?json)$/i.test(script.type.trim()) && !script.matches(hydration);
  const unseen = (element) =>
    /^(style|noscript|template|next-route-announcer)$/.test(element.localName) ||
    (element.localName === "script" && !element.hasAttribute("src") && !holdsData(element));

  const timed = new Set([...bd.animations(Infinity).filter(({ id }) => id === "behaviordiff-held").map(({ effect }) => effect.target), ...(bd.late ?? []).map(([target]) => target)]);

  const attributesOf = (element) => {
    const attributes = new Map(element.getAttributeNames().map((name) => [name, element.getAttribute(name) ?? ""]));
    if (attributes.has("style")) attributes.set("style", element.style?.cssText ?? "");
    if (element.localName === "input" && /^(checkbox|radio)$/.test(element.type)) {
      attributes.set(":checked", String(element.checked));
    } else if (/^(input|textarea|select)$/.test(element.localName)) {
      attributes.set(":value", element.value);
    }
    const named = /^(input|meta)$/.test(element.localName) && SECRET.test(attributes.get("name") ?? "");
    if (element.type === "password" || (named && (element.type === "hidden" || element.localName === "meta"))) {
      for (const name of ["value", ":value", "content"]) {
        if (!attributes.get(name)) continue;
        const place = tree.secrets.push([element.type === "password" ? "password" : attributes.get("name"), attributes.get(name)]);
        attributes.set(name, `[hidden#${place - 1}]`);
      }
    }
    return attributes;
  };

  const addElement = (element, parent) => {
    const node = { element, parent, tag: element.localName, depth: parent ? parent.depth + 1 : 0, flags: "" };
    node.index = tree.elements.push(node) - 1;
    node.view = element.ownerDocument.defaultView;
    node.attributes = new Map();
    tree.nodes.push(node);
    if (matches(element, ignore)) {
      tree.ignored++;
      node.tag = "#ignored";
      node.flags = "i";
      node.rendered = true;
      return null;
    }
    if (matches(element, mask)) {
      tree.masked++;
      node.flags += "mi";
    }
    node.watched = watched.filter((one) => element.matches(one));
    if (timed.has(element)) node.flags += "t";
    node.attributes = attributesOf(element);
    if (!parent || parent.rendered) {
      const style = node.view.getComputedStyle(element);
      const folded = parent?.tag === "details" && !parent.element.open && node.tag !== "summary";
      node.computed = style;
      node.rendered = style.display !== "none" && !folded;
      node.transparent = parent?.transparent || style.opacity === "0";
      node.shown = node.rendered && !node.transparent && style.visibility === "visible";
      if (styles) node.style = styles.read(style, element);
      for (const pseudo of styles && node.rendered ? ["before", "after", "placeholder"] : []) {
        if (pseudo === "placeholder" && !element.placeholder) continue;
        const inner = node.view.getComputedStyle(element, "::" + pseudo);
        if (pseudo === "placeholder" || !/^(none|normal)$/.test(inner.content)) node[pseudo] = styles.read(inner);
      }
    }
    if (!node.shown) node.flags += "h";
    return node;
  };

  const story = bd.story(selector);
  // The body only holds a story's parts together. Its attributes and styles are Storybook's.
  const body = story && addElement(document.body, null);
  if (body) Object.assign(body, { attributes: new Map(), style: undefined, before: undefined, after: undefined });
  const start = (selector && document.querySelector(selector)) || document.documentElement;
  const pending = body ? story.reverse().map((part) => [part, body]) : story ? [] : [[start, null]];
  tree.cropped = Boolean(selector) && !story;
  while (pending.length) {
    const [item, parent] = pending.pop();
    if (tree.nodes.length >= mostNodes) {
      tree.cuts.add("nodes");
      break;
    }
    if (item.nodeType === Node.TEXT_NODE) {
      // Frameworks split text into several nodes, with comments between them, and a visitor cannot tell.
      const last = tree.nodes.at(-1);
      if (last.texts && last.parent === parent) last.texts.push(item);
      else if (item.data.trim()) tree.nodes.push({ texts: [item], parent, depth: parent.depth + 1, flags: "" });
    } else if (item.nodeType === Node.ELEMENT_NODE && !unseen(item)) {
      const node = addElement(item, parent);
      if (!node) continue;
      const inner = item.contentDocument?.documentElement;
      const own = TEXTLESS.test(node.tag) ? item.children : item.childNodes;
      const children = inner ? [inner] : [...(item.shadowRoot?.childNodes ?? []), ...own];
      // Past the limit, what is deeper is listed flat, so that its text is still compared.
      if (node.depth >= mostDepth) tree.cuts.add("depth");
      for (const child of children.reverse()) pending.push([child, node.depth >= mostDepth ? parent : node]);
    }
  }
  return tree;
}
