// Finds the elements of a document or shadow root whose :hover rule reveals another element.
(root) => {
  const REVEALING = ["display", "visibility", "opacity", "max-height", "height", "transform", "pointer-events"];
  const found = new Set();
  const rules = [];
  const open = (sheet) => {
    try {
      for (const rule of sheet.cssRules) rules.push(rule);
    } catch {
      // A sheet from another origin cannot be read.
    }
  };
  for (const sheet of [...root.styleSheets, ...root.adoptedStyleSheets]) open(sheet);
  for (const rule of rules) {
    if (rule.styleSheet || rule.cssRules?.length) open(rule.styleSheet ?? rule);
    if (!rule.selectorText?.includes(":hover")) continue;
    const style = rule.cssRules?.[0]?.style ?? rule.style;
    if (!REVEALING.some((name) => style.getPropertyValue(name))) continue;
    for (const selector of rule.selectorText.split(",")) {
      const over = /:where\(([^()]+)\):hover \*/.exec(selector) ?? /^(.+?):hover[^\s>+~]*[\s>+~]+\S/.exec(selector);
      try {
        if (over) for (const element of root.querySelectorAll(over[1])) found.add(element);
      } catch {
        // The cut fell inside brackets.
      }
    }
  }
  return found;
}
