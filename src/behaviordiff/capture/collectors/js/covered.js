// Finds controls that a click cannot reach because something else lies on top.
(tree, indexOf, ignore) => {
  const CONTROLS = "a[href], button, input, select, textarea, summary, [role=button], [role=link]";
  const MAX_CONTROLS = 400;
  const { scrollX, scrollY } = window;

  const counts = (element) => !ignore.some((one) => element.closest(one));
  const coverOf = (element) => {
    const box = element.getClientRects()[0];
    let cover = null;
    for (const [across, down] of [[0.5, 0.5], [0.2, 0.25], [0.8, 0.25], [0.2, 0.75], [0.8, 0.75]]) {
      const stack = element.getRootNode().elementsFromPoint(box.x + box.width * across, box.y + box.height * down).filter(counts);
      const [hit] = stack;
      if (!hit || element.contains(hit) || hit.closest("label")?.control === element) return null;
      // What is not under the point at all is clipped, and not covered.
      if (!stack.includes(element) && getComputedStyle(element).pointerEvents !== "none") return null;
      cover ??= hit;
    }
    return cover;
  };

  const controls = tree.elements.filter((node) => node.shown && node.view === window && node.element.matches(CONTROLS));
  for (const node of controls.slice(0, MAX_CONTROLS)) {
    const { element } = node;
    const box = element.getClientRects()[0];
    if (!box || box.width < 4 || box.height < 4 || element.matches(":disabled, [aria-disabled=true]")) continue;
    if (box.top >= 0 && box.bottom <= innerHeight && !coverOf(element)) continue;
    // A bar that is fixed to the screen's edge covers nothing that can be scrolled out from under it.
    scrollBy({ top: box.top + box.height / 2 - innerHeight / 2, behavior: "instant" });
    const cover = coverOf(element);
    if (cover) node.cover = indexOf.get(cover);
  }
  scrollTo({ left: scrollX, top: scrollY, behavior: "instant" });
}
