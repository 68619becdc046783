// Flags the boxes that have more content than room: `s` if a visitor can scroll to it, and `l` if not.
(tree) => {
  const SLACK = 50;
  const [html, body] = [document.documentElement, document.body];
  const page = document.scrollingElement ?? html;
  // The body's overflow is the window's, unless the root has one of its own.
  const ofWindow = getComputedStyle(html).overflow === "visible" && body ? body : html;
  for (const node of tree.elements) {
    const { element, computed } = node;
    const isPage = element === html;
    if (!node.shown || (!isPage && (element === ofWindow || computed.overflow === "visible"))) continue;
    const box = isPage ? page : element;
    const { overflowX, overflowY } = isPage ? getComputedStyle(ofWindow) : computed;
    const overflows = [box.scrollHeight > box.clientHeight + SLACK && overflowY, !isPage && box.scrollWidth > box.clientWidth + SLACK && overflowX].filter(Boolean);
    if (overflows.length) node.flags += overflows.some((overflow) => /hidden|clip/.test(overflow)) ? "l" : "s";
  }
}
