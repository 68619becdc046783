// Every style rule of a document or shadow root, once for each of its selectors, with nesting resolved.
(root) => {
  const split = (list) => list.split(/,(?![^()]*\)|[^[\]]*\])/).map((one) => one.trim());
  const found = [];
  const read = (holder, parents, media) => {
    let rules = [];
    try {
      rules = holder.cssRules ?? [];
    } catch {
      // A sheet from another origin cannot be read.
    }
    if (holder.media?.length) media = [...media, holder.media.mediaText];
    for (const rule of rules) {
      let selectors = parents;
      if (rule.selectorText) {
        selectors = split(rule.selectorText).flatMap((one) => (parents ? parents.map((above) => one.replaceAll("&", above)) : [one])).slice(0, 200);
      }
      for (const selector of (rule.style && selectors) || []) found.push({ root, selector, media, style: rule.style });
      if (rule.styleSheet || rule.cssRules?.length) read(rule.styleSheet ?? rule, selectors, media);
    }
  };
  for (const sheet of [...root.styleSheets, ...root.adoptedStyleSheets]) read(sheet, null, []);
  return found;
}
