// Reads the computed styles that decide how an element looks, and the properties and pseudo-elements that are `named`.
(named) => {
  const PLAIN = `display position float z-index overflow visibility opacity box-sizing color background-color
    background-image background-size background-position background-repeat border-radius box-shadow font-family
    font-size font-weight font-style letter-spacing word-spacing text-align text-decoration-line text-transform
    text-indent text-shadow text-overflow white-space vertical-align list-style-type flex-direction flex-wrap flex
    justify-content align-items align-self order gap grid-area aspect-ratio object-fit filter clip-path fill stroke
    stroke-width accent-color direction rotate scale translate content cursor pointer-events user-select resize
    scroll-behavior scrollbar-color transition-duration transition-timing-function animation-duration
    animation-timing-function`.split(/\s+/);
  const LINES = ["border-top", "border-right", "border-bottom", "border-left", "outline"];
  // getComputedStyle gives these in pixels after layout, which would make every effect look like a cause.
  const SPECIFIED = `width height min-width min-height max-width max-height margin-top margin-right margin-bottom
    margin-left padding-top padding-right padding-bottom padding-left top right bottom left line-height
    grid-template-columns grid-template-rows transform`.split(/\s+/);
  const AFTER_LAYOUT = /^(top|right|bottom|left)$/;

  const usual = [...PLAIN, ...LINES, ...SPECIFIED];
  const longhands = (name) => {
    const { style } = document.createElementNS("http://www.w3.org/1999/xhtml", "p");
    style.setProperty(name, "inherit");
    return [...style];
  };
  // Logical properties and the origins are other names for what is read already, or follow from the layout.
  const DERIVED = /(^|-)(inline|block|start|end)(-|$)|^(transform|perspective)-origin$/;
  const known = new Set(usual.flatMap(longhands));
  const more = [...new Set(named.flatMap(longhands))].filter((name) => !known.has(name) && !DERIVED.test(name));
  const pseudos = named.filter((name) => name.startsWith("::"));
  const declarers = pseudos.map(bd.pseudo);

  const table = new Map();
  return {
    properties: [...usual, ...more, ...pseudos],
    table,
    // Returns the style's place in the table. A pseudo-element has no `element`.
    read(style, element) {
      const map = element?.computedStyleMap();
      let text = "";
      for (const name of PLAIN) text += style.getPropertyValue(name) + "\n";
      for (const name of LINES) {
        const line = style.getPropertyValue(name);
        text += (/(^|\s)(0px|none)(\s|$)/.test(line) ? "none" : line) + "\n";
      }
      for (const name of SPECIFIED) {
        text += (map ? map.get(name) : AFTER_LAYOUT.test(name) ? "" : style.getPropertyValue(name)) + "\n";
      }
      for (const name of more) text += style.getPropertyValue(name) + "\n";
      for (const declared of declarers) text += (element ? declared(element) : "") + "\n";
      if (!table.has(text)) table.set(text, table.size);
      return table.get(text);
    },
  };
}
