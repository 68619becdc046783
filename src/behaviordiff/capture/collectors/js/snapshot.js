// Writes the page down as XML. With `looks`, it adds styles and boxes and leaves the page ready for its screenshot.
(options) => {
  const { looks, mostPixels, mostWidth, mostCharacters } = options;
  const styles = looks || options.styled || bd.scripted() ? bd.styles(options.properties) : null;
  const tree = bd.tree(options, styles);
  bd.ignored = new Set(options.ignore.length ? bd.roots().flatMap((root) => options.ignore.flatMap((one) => [...root.querySelectorAll(one)])) : []);
  bd.indexOf = new Map(tree.elements.map((node) => [node.element, node.index]));

  const classes = bd.classes(tree.elements, Boolean(styles));

  const page = document.scrollingElement ?? document.documentElement;
  const locked = [document.documentElement, document.body].some((box) => box && /hidden|clip/.test(getComputedStyle(box).overflowX));
  // A phone's window grows with what overflows it.
  const [viewWidth, viewHeight] = options.mobile ? [page.clientWidth, page.clientHeight] : [innerWidth, innerHeight];
  const scrollWidth = locked ? viewWidth : Math.max(viewWidth, page.scrollWidth);
  let area = null;
  if (looks) {
    bd.covered(tree, bd.indexOf, options.ignore);
    bd.scrollers(tree);
    bd.refold = bd.unfold(tree, [...options.ignore, ...options.mask]);
    bd.measure(tree);
    area = { x: 0, y: 0, width: scrollWidth, height: Math.max(viewHeight, page.scrollHeight) };
    const boxes = tree.cropped ? tree.nodes.map((node) => node.seen).filter((box) => box?.right > box?.left && box.bottom > box.top) : [];
    if (boxes.length) {
      const edge = (pick, name) => boxes.reduce((value, box) => pick(value, box[name]), boxes[0][name]);
      const [x, y] = ["left", "top"].map((name) => Math.max(0, Math.floor(edge(Math.min, name))));
      const [right, bottom] = ["right", "bottom"].map((name) => Math.ceil(edge(Math.max, name)));
      area = { x, y, width: Math.max(1, right - x), height: Math.max(1, bottom - y) };
    }
    if (area.width > mostWidth) tree.cuts.add("width");
    area.width = Math.min(area.width, mostWidth);
    const mostHeight = Math.floor(mostPixels / Math.max(area.width, 1280));
    if (area.height > mostHeight) tree.cuts.add("height");
    area.height = Math.min(area.height, mostHeight);
  }

  const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\t": "&#9;", "\r": "&#13;" };
  const spell = (character) => ESCAPES[character] ?? "\\u" + character.charCodeAt(0).toString(16).padStart(4, "0");
  const shorten = (text) => {
    if (text.length <= mostCharacters) return text;
    // The checksum keeps a change in the part that is cut from going unseen.
    let sum = 0;
    for (let i = 0; i < text.length; i++) sum = (Math.imul(sum, 31) + text.charCodeAt(i)) | 0;
    return `${text.slice(0, mostCharacters)}… (${text.length} characters, checksum ${sum >>> 0})`;
  };
  const escape = (text) => shorten(text).replace(/[&<>"\0-\x1f\ufffe\uffff]|\p{Surrogate}/gu, spell);
  const round = (number) => Math.round(number * 100) / 100;
  const edges = ({ left, top, right, bottom }) =>
    `${round(left - area.x)} ${round(top - area.y)} ${round(right - left)} ${round(bottom - top)}`;

  let xml = "";
  let open = 0;
  for (const node of tree.nodes) {
    for (; open > node.depth; open--) xml += "</e>";
    let common = node.flags ? ` f="${node.flags}"` : "";
    if (node.box) common += ` b="${edges(node.box)}"`;
    if (node.box && edges(node.seen) !== edges(node.box)) common += ` v="${edges(node.seen)}"`;
    if (node.texts) {
      const text = node.texts.map((part) => part.data).join("");
      const exact = node.parent.computed?.whiteSpaceCollapse === "preserve";
      xml += `<t${common}>${escape(exact ? text : text.replace(/[ \t\n\r\f]+/g, " ").trim())}</t>`;
      continue;
    }
    for (const name of ["style", "before", "after", "placeholder", "cover", "paint"]) {
      if (node[name] !== undefined) common += ` ${name}="${node[name]}"`;
    }
    if (node.watched?.length) common += ` within="${escape(node.watched.join("\n"))}"`;
    xml += `<e t="${escape(node.tag)}"${common}>`;
    for (const name of [...node.attributes.keys()].sort()) xml += `<a k="${escape(name)}" v="${escape(node.attributes.get(name))}"/>`;
    open++;
  }
  xml += "</e>".repeat(open);

  return {
    xml,
    properties: styles?.properties ?? [],
    styles: [...(styles?.table.keys() ?? [])].map((style) => style.split("\n").map(shorten).join("\n").toWellFormed()),
    classes,
    viewportWidth: viewWidth,
    scrollWidth,
    focus: bd.indexOf.get(bd.focused()) ?? null,
    elements: tree.elements.length,
    area,
    cuts: [...tree.cuts],
    secrets: tree.secrets.map((pair) => pair.map((text) => text.toWellFormed())),
    ignored: tree.ignored,
    masked: tree.masked,
  };
}
