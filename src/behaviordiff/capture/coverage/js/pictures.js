// The addresses of the pictures that a screenshot of the page would show. After a step, those whose pixels were read.
({ isStep }) => {
  if (isStep) return [...(bd.pictureSums ?? [])].filter(([, sum]) => sum).map(([address]) => address);
  const PAINTED = ["backgroundImage", "borderImageSource", "maskImage", "listStyleImage", "content"];
  const parentOf = (element) => element.parentElement ?? element.getRootNode().host ?? element.ownerDocument.defaultView.frameElement;
  const isShown = (element) => {
    if (!element.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return false;
    const box = element.getBoundingClientRect();
    const { scrollX, scrollY } = element.ownerDocument.defaultView;
    if (box.right + scrollX < 0 || box.bottom + scrollY < 0) return false;
    for (let outer = element; outer; outer = parentOf(outer)) {
      if (bd.ignored?.has(outer)) return false;
      if (outer.ownerDocument !== element.ownerDocument) return isShown(outer);
      // A slide that waits beside its frame, or a panel that is folded to no height.
      const { overflowX, overflowY } = getComputedStyle(outer);
      const frame = outer.getBoundingClientRect();
      const isBeside = box.left >= frame.right || box.right <= frame.left || !frame.width;
      const isBelow = box.top >= frame.bottom || box.bottom <= frame.top || !frame.height;
      const clips = (overflow) => /hidden|clip/.test(overflow) && !outer.matches("html, body");
      if ((clips(overflowX) && isBeside) || (clips(overflowY) && isBelow)) return false;
    }
    return true;
  };

  const addressesOf = (element) => {
    const own = [element.naturalWidth && element.currentSrc, element.poster];
    if (element.matches("object")) own.push(element.data);
    if (element.matches("embed, iframe, input[type=image]")) own.push(element.src);
    if (element.matches("use, image")) own.push(element.href.baseVal);
    const styles = [null, "::before", "::after"].map((pseudo) => [pseudo, getComputedStyle(element, pseudo)]);
    for (const [pseudo, style] of styles) {
      if (pseudo && (style.content === "none" || style.display === "none")) continue;
      for (const name of PAINTED) own.push(...[...style[name].matchAll(/url\("([^"]+)"\)/g)].map((found) => found[1]));
    }
    return own.filter((address) => typeof address === "string" && address && !address.startsWith("data:"));
  };

  const found = new Set();
  for (const element of bd.roots().flatMap((root) => [...root.querySelectorAll("*")])) {
    const addresses = addressesOf(element);
    for (const address of addresses.length && isShown(element) ? addresses : []) found.add(URL.parse(address, element.baseURI)?.href ?? "");
  }
  return [...found];
}
