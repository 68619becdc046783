// The element that has the focus, inside shadow roots and same-origin frames too.
() => {
  let element = document.activeElement;
  for (;;) {
    const inner = (element?.shadowRoot ?? element?.contentDocument)?.activeElement;
    if (!inner || inner.localName === "body") return element?.localName === "body" ? null : element;
    element = inner;
  }
}
