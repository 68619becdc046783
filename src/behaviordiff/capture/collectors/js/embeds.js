// Chromium paints a frame from another origin only while it is in the window, so each needs a screenshot of its own.
// Without `show`, this counts those that are outside it. With it, one is scrolled into the window, or with -1 all is undone.
async ({ show, ownOnly, leftOut }) => {
  const onPage = (element) => {
    let { x, y, width, height } = element.getBoundingClientRect();
    for (let frame = element.ownerDocument.defaultView.frameElement; frame; frame = frame.ownerDocument.defaultView.frameElement) {
      const around = frame.getBoundingClientRect();
      [x, y] = [x + around.x + frame.clientLeft, y + around.y + frame.clientTop];
    }
    return { x: Math.floor(x + scrollX), y: Math.floor(y + scrollY), width: Math.ceil(width), height: Math.ceil(height) };
  };
  if (show === undefined) {
    const isElsewhere = ({ src, data }) => /^https?:/.test(src ?? data) && URL.parse(src ?? data)?.origin !== location.origin;
    const frames = [...bd.indexOf.keys()]
      .filter((one) => /^(iframe|object)$/.test(one.localName) && one.contentWindow && !one.contentDocument)
      .filter((one) => one.checkVisibility({ opacityProperty: true, visibilityProperty: true }))
      .filter((one) => !(ownOnly && isElsewhere(one)) && !leftOut.some((selector) => one.closest(selector)))
      .map((element) => ({ element, box: onPage(element) }))
      .filter(({ box }) => box.width > 2 && box.height > 2)
      .filter(({ box }) => box.y >= scrollY + innerHeight || box.y + box.height <= scrollY || box.x >= scrollX + innerWidth);
    bd.embeds = { frames, start: { left: scrollX, top: scrollY }, hiding: [] };
    return frames.length;
  }

  const { frames, start, hiding } = bd.embeds;
  for (const animation of hiding.splice(0)) animation.cancel();
  if (show < 0) return void scrollTo({ ...start, behavior: "instant" });
  const { element, box } = frames[show];
  // What follows the window would now lie on the frame, and does not in the page's screenshot.
  for (const other of bd.indexOf.keys()) {
    const follows = /fixed|sticky/.test(getComputedStyle(other).position) && !other.contains(element);
    if (follows) hiding.push(other.animate({ opacity: [0, 0] }, { fill: "both" }));
  }
  scrollTo({ left: box.x, top: box.y, behavior: "instant" });
  // The frame learns that it shows, and may then draw.
  for (let count = 0; count < 4; count++) await new Promise((resolve) => requestAnimationFrame(resolve));
  return { to: box, from: onPage(element) };
}
