// For each class in use, two sums over what the page's rules declare for it: all of that, and what does not apply as the
// page stands, such as on hover. Sums add up, so `w-4 h-4` equals `size-4`. Null if a style sheet cannot be read.
(elements, withDormant) => {
  const CLASS = /\.((?:\\[0-9a-f]{1,6} ?|\\.|[\w\u0080-\uffff-])+)/g;
  const unescape = (name) => name.replace(/\\(?:([0-9a-f]{1,6}) ?|(.))/g, (_, code, plain) => plain ?? String.fromCodePoint(parseInt(code, 16)));
  const checksum = (text) => {
    let sum = 2166136261;
    for (let i = 0; i < text.length; i++) sum = Math.imul(sum ^ text.charCodeAt(i), 16777619);
    return sum >>> 8;
  };
  const sumOf = ({ selector, media, style }) => {
    const condition = media + selector.replace(CLASS, ".");
    // A shorthand that holds a variable gives its longhands no value.
    return [...style].reduce((sum, name) => sum + checksum(condition + name + (style.getPropertyValue(name) || style.cssText) + style.getPropertyPriority(name)), 0);
  };
  const applies = ({ root, selector, media }) => {
    try {
      return media.every((query) => matchMedia(query).matches) && Boolean(root.querySelector(selector.replace(/::?(before|after)$/, "")));
    } catch {
      return false;
    }
  };

  const roots = bd.roots();
  let size;
  try {
    size = roots.flatMap((root) => [...root.styleSheets, ...root.adoptedStyleSheets].map((sheet) => sheet.cssRules.length)).join();
  } catch {
    return null;
  }
  if (bd.byClass?.size !== size) {
    const pairs = roots.flatMap(bd.sheets).flatMap((rule) => [...rule.selector.matchAll(CLASS)].map((found) => [unescape(found[1]), rule]));
    bd.byClass = { size, rules: Map.groupBy(pairs, ([name]) => name) };
  }
  const sums = new Map();
  for (const name of new Set(elements.flatMap(({ element }) => [...element.classList]))) {
    const rules = (bd.byClass.rules.get(name) ?? []).map(([, rule]) => rule);
    const total = (some) => some.reduce((sum, rule) => sum + (rule.sum ??= sumOf(rule)), 0);
    if (rules.length) sums.set(name.toWellFormed(), [total(rules), withDormant ? total(rules.filter((rule) => !applies(rule))) : 0]);
  }
  return Object.fromEntries(sums);
}
