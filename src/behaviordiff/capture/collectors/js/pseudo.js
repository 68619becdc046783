// For a pseudo-element whose computed style the browser keeps to itself, such as a scrollbar's track, gives a function
// from an element to what the page's rules declare for it there.
(name) => {
  const declared = new Map();
  for (const { root, selector, media, style } of bd.roots().flatMap(bd.sheets)) {
    const [owner, state] = selector.split(new RegExp(`${name}(?![\\w-])`));
    const own = /(^|[\s>+~])$/.test(owner) ? `${owner}*` : owner;
    if (state === undefined || !CSS.supports(`selector(${own})`) || !media.every((query) => matchMedia(query).matches)) continue;
    for (const element of root.querySelectorAll(own)) {
      if (!declared.has(element)) declared.set(element, new Map());
      for (const [, property, value] of style.cssText.matchAll(/([\w-]+): (.+?);(?: |$)/g)) {
        if (!property.startsWith("--")) declared.get(element).set(`${state} ${property}`.trim(), value);
      }
    }
  }
  const scrolls = (element) => /^(html|body)$/.test(element.localName) || /auto|scroll/.test(getComputedStyle(element).overflow);
  return (element) => {
    if (!declared.has(element) || (name.includes("scrollbar") && !scrolls(element))) return "";
    const computed = getComputedStyle(element);
    const resolved = (value) => value.replace(/var\((--[\w-]+)\)/g, (whole, variable) => computed.getPropertyValue(variable) || whole);
    return [...declared.get(element)].map(([property, value]) => `${property}: ${resolved(value)}`).sort().join("; ").replaceAll("\n", " ");
  };
}
