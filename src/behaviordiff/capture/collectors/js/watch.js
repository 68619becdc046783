// Notes, until it is stopped, the text that scrolling brings and the elements that it fades in.
({ selector, ignore }) => {
  const MAX_ELEMENTS = 50;
  const lines = new Set();
  const shown = new Set();
  const whole = !selector || bd.story(selector);
  const counts = (element) => (whole || element.closest(selector)) && !ignore.some((one) => element.closest(one));
  const linesOf = (element) => {
    const texts = [];
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const { data, parentElement: parent } = walker.currentNode;
      if (data.trim() && parent?.checkVisibility() && counts(parent)) texts.push(data.replace(/\s+/g, " ").trim().toWellFormed());
    }
    return texts;
  };
  const observer = new MutationObserver((records) => {
    const [written, restyled] = [new Set(), new Set()];
    for (const { type, target, addedNodes } of records) {
      if (type === "attributes") restyled.add(target);
      for (const node of type === "characterData" ? [target] : addedNodes) written.add(node.localName ? node : node.parentElement);
    }
    for (const element of written) if (element?.isConnected) for (const line of linesOf(element)) lines.add(line);
    for (const element of restyled) {
      for (const { effect } of element.getAnimations({ subtree: true })) shown.add(effect.target);
      for (const one of [element, ...[...element.querySelectorAll("*")].slice(0, MAX_ELEMENTS)]) {
        if (!shown.has(one) && getComputedStyle(one).opacity !== "0") shown.add(one);
      }
    }
  });
  const roots = bd.roots();
  for (const root of roots) observer.observe(root, { subtree: true, childList: true, characterData: true, attributeFilter: ["class", "style", "data-state"] });
  let present = new Set();
  return {
    // What has faded out again, because the page is back at its top, is shown as a visitor saw it.
    stop() {
      observer.disconnect();
      if (lines.size) present = new Set(roots.flatMap((root) => [...root.children].flatMap(linesOf)));
      for (const element of shown) {
        const { opacity, position } = getComputedStyle(element);
        const isBelow = opacity === "0" && /static|relative/.test(position) && element.getBoundingClientRect().top > innerHeight * 0.8;
        if (isBelow) element.animate({ opacity: [1, 1], visibility: ["visible", "visible"] }, { fill: "both" });
      }
    },
    passed: () => [...lines].filter((line) => !present.has(line)),
  };
}
