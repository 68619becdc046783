// Returns where the mouse reaches an element: a point, "away" if that takes scrolling, or null if something lies on top.
(element, parentOf, isBarred) => {
  const frames = [];
  for (let frame = element; (frame = frame.ownerDocument.defaultView?.frameElement); ) frames.push(frame);
  // Turns a point in the element's own frame into one in the window, unless a frame is covered or out of view there.
  const inWindow = (x, y) => {
    for (const frame of frames) {
      const [box, { paddingLeft, paddingTop }] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
      x += box.x + frame.clientLeft + parseFloat(paddingLeft);
      y += box.y + frame.clientTop + parseFloat(paddingTop);
      const hit = frame.getRootNode().elementFromPoint(x, y);
      if (hit !== frame) return hit ? null : "away";
    }
    return [x, y];
  };
  const boxes = [...element.getClientRects()].filter((box) => box.width && box.height);
  let away = false;
  for (const box of boxes.slice(0, 2)) {
    for (const [across, down] of [[0.5, 0.5], [0.1, 0.2], [0.9, 0.8]]) {
      const [x, y] = [box.x + box.width * across, box.y + box.height * down];
      let hit = element.ownerDocument.elementFromPoint(x, y);
      for (let inner; (inner = hit?.shadowRoot?.elementFromPoint(x, y)) && inner !== hit; ) hit = inner;
      if (!hit) away = true;
      if (!hit || isBarred(hit)) continue;
      // A point on slotted text gives the host, and not the element around the slot.
      if (hit === element.getRootNode().host) return inWindow(x, y);
      for (let above = hit; above; above = parentOf(above)) {
        if (above === element || above.control === element) return inWindow(x, y);
      }
    }
  }
  for (let above = parentOf(element); above && boxes.length && !away; above = parentOf(above)) {
    if (above.scrollHeight <= above.clientHeight && above.scrollWidth <= above.clientWidth) continue;
    const [outer, inner] = [above.getBoundingClientRect(), boxes[0]];
    const outside = inner.top < outer.top || inner.bottom > outer.bottom || inner.left < outer.left || inner.right > outer.right;
    away = outside && /auto|scroll/.test(getComputedStyle(above).overflow);
  }
  return away ? "away" : null;
}
