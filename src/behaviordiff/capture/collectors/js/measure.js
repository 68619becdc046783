// Gives each node its box on the page, and marks what an ancestor clips.
(tree) => {
  const ALL = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
  const OPEN = { seen: ALL, hard: ALL };
  // The usual ways to hide something from the eye alone.
  const FOR_SCREEN_READERS = /^(absolute|fixed) rect\(([01]px,? ?){4}\)|inset\((50|100)%\)$/;
  const meet = (a, b) => ({
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  });
  const empty = (box) => box.right - box.left <= 0 || box.bottom - box.top <= 0;
  const shift = (box, by) => ({ left: box.left + by.x, top: box.top + by.y, right: box.right + by.x, bottom: box.bottom + by.y });

  // No screenshot shows a picture that is scrolled out of its panel, so it gets a checksum of a small copy.
  let thumbnails = 0;
  const thumbnail = (picture) => {
    try {
      const pen = new OffscreenCanvas(48, 48).getContext("2d");
      pen.drawImage(picture, 0, 0, 48, 48);
      return pen.getImageData(0, 0, 48, 48).data.reduce((sum, level) => (Math.imul(sum, 31) + (level >> 3)) >>> 0, 0);
    } catch {
      // It is broken, empty or from another origin.
      return undefined;
    }
  };

  for (const node of tree.nodes) {
    const { parent, element, computed } = node;
    if (!(node.texts ? parent.rendered : node.rendered)) continue;
    node.origin = parent?.innerOrigin ?? { x: scrollX, y: scrollY };
    if (node.texts) {
      const range = node.texts[0].ownerDocument.createRange();
      range.setStartBefore(node.texts[0]);
      range.setEndAfter(node.texts.at(-1));
      node.box = shift(range.getBoundingClientRect(), node.origin);
    } else {
      node.box = shift(element.getBoundingClientRect(), node.origin);
    }

    const { box } = node;
    const position = computed?.position;
    let clip = (position === "fixed" ? OPEN : position === "absolute" ? parent?.clipsAbsolute : parent?.clips) ?? OPEN;
    if (computed && FOR_SCREEN_READERS.test(`${position} ${computed.clip} ${computed.clipPath}`)) {
      const nothing = { ...box, right: box.left, bottom: box.top };
      clip = { seen: nothing, hard: nothing };
    }
    node.seen = meet(box, clip.seen);
    if (!empty(box) && empty(node.seen)) node.flags += empty(meet(box, clip.hard)) ? "x" : "o";
    if (node.flags.includes("o") && /^(canvas|img)$/.test(node.tag) && thumbnails++ < 200) node.paint = thumbnail(element);
    if (node.texts) {
      const kept = meet(box, clip.hard);
      const lostAcross = box.right - box.left - (kept.right - kept.left);
      const lostDown = box.bottom - box.top - (kept.bottom - kept.top);
      const showsSome = kept.right - kept.left > 2 && kept.bottom - kept.top > 2;
      // A line's box is taller than its letters, so a little may be cut from it with nothing lost.
      if (showsSome && (lostAcross > 3 || lostDown > parseFloat(parent.computed?.fontSize) * 0.4)) node.flags += "k";
      continue;
    }

    node.clips = clip;
    node.innerOrigin = node.origin;
    const isPage = node.tag === "html" || node.tag === "body";
    if (node.tag === "iframe") {
      node.innerOrigin = { x: box.left + element.clientLeft, y: box.top + element.clientTop };
      node.clips = { seen: node.seen, hard: ALL };
    } else if (computed && !isPage && computed.overflow !== "visible" && !/^(inline|contents)$/.test(computed.display)) {
      const along = (overflow, name) => {
        if (overflow === "visible") return [clip.seen[name], clip.hard[name]];
        return [node.seen[name], /auto|scroll/.test(overflow) ? ALL[name] : meet(box, clip.hard)[name]];
      };
      node.clips = { seen: {}, hard: {} };
      for (const name of ["left", "right", "top", "bottom"]) {
        const overflow = name === "left" || name === "right" ? computed.overflowX : computed.overflowY;
        [node.clips.seen[name], node.clips.hard[name]] = along(overflow, name);
      }
    }
    const contains = node.tag === "iframe" || (computed && (position !== "static" || computed.transform !== "none"));
    node.clipsAbsolute = contains ? node.clips : parent?.clipsAbsolute;
  }
}
