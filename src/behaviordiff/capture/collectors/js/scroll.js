// Scrolls the page and its panels to their ends, a screen at a time, so that lazy content loads.
// It returns after a few seconds in any case, which tells a long page from one that hangs.
async ({ mostPixels, back, selector, ignore }) => {
  const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  bd.offsetsAtLoad ??= bd.offsets();
  const seen = (bd.scrolled ??= new Map());
  if (back) {
    for (const [scroller, { start }] of seen) scroller.scrollTo({ top: start, behavior: "instant" });
    await frame();
    return "still";
  }

  const page = document.scrollingElement ?? document.documentElement;
  const panels = bd
    .roots()
    .flatMap((root) => [...root.querySelectorAll("*")])
    .filter((element) => element !== page && element.clientHeight > 100 && element.scrollHeight > element.clientHeight + 50)
    .filter((element) => element === element.ownerDocument.scrollingElement || /auto|scroll/.test(getComputedStyle(element).overflowY))
    .sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight)
    .slice(0, 5);

  const until = performance.now() + 3000;
  let state = "still";
  for (const scroller of [page, ...panels]) {
    const end = Math.min(scroller.scrollHeight, mostPixels) - scroller.clientHeight;
    const { start, reached } = seen.get(scroller) ?? { start: scroller === page ? 0 : scroller.scrollTop, reached: 0 };
    if (end <= reached) continue;
    bd.watching ??= bd.watch({ selector, ignore });
    if (scroller !== page) scroller.scrollIntoView({ block: "nearest", behavior: "instant" });
    if (!seen.has(page)) seen.set(page, { start: 0, reached: 0 });
    for (let top = reached; top < end; ) {
      if (performance.now() > until) return "underway";
      top = Math.min(end, top + scroller.clientHeight * 0.9);
      scroller.scrollTo({ top, behavior: "instant" });
      seen.set(scroller, { start, reached: top });
      await frame();
    }
    await frame();
    state = "scrolled";
  }
  return state;
}
