// How elements look on hover, while pressed and with the focus, as [element, state, changed properties, by a script].
//
// Each state's rules are switched on for a moment, so the browser works out the cascade and their spelling does not count.
// Null if no rule can be a script's, unless `always`.
({ always }) => {
  const STATES = { "on hover": "hover", "while pressed": "active", "on focus": "focus(?:-visible|-within)?" };
  const pattern = (names) => new RegExp(`(?<![\\\\:]):(?:${names})(?![\\w-])`, "g");
  const ANY_STATE = pattern(Object.values(STATES).join("|"));
  // Both have the specificity of the pseudo-class that they replace.
  const [ON, OFF] = [":is(:hover, :not(:hover))", ":not(:hover, :not(:hover))"];
  const switched = (selector, state) => selector.replace(ANY_STATE, (found) => (state && pattern(STATES[state]).test(found) ? ON : OFF));
  // A rule that sets a variable may change any property. These are the ones that a state usually changes.
  const THROUGH_VARIABLES = "color background-color background-image border-top-color box-shadow opacity filter transform scale translate rotate".split(" ");

  const roots = bd.roots();
  const edited = new Set(bd.ask("editedSheets", roots).map(([node]) => node));
  const mayBeScripts = (sheet) => !sheet.href || edited.has(sheet.ownerNode);
  if (!always && !roots.some((root) => root.adoptedStyleSheets.length || [...root.styleSheets].some(mayBeScripts))) return null;

  const find = (root, selector) => {
    const [, owner, pseudo] = /^(.*?)(?:::(before|after|placeholder|marker|part|slotted)\b.*)?$/s.exec(selector);
    try {
      const whole = /(^|[\s>+~])$/.test(owner) ? `${owner}*` : owner;
      const isHost = root.host && /^:host(?:\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))?$/.test(whole);
      const owners = isHost ? [root.host] : [...root.querySelectorAll(whole)];
      if (pseudo === "part") return owners.flatMap((host) => [...(host.shadowRoot?.querySelectorAll("[part]") ?? [])]).map((one) => [one, ""]);
      if (pseudo === "slotted") return owners.flatMap((slot) => slot.assignedElements?.() ?? []).map((one) => [one, ""]);
      return owners.map((one) => [one, pseudo ? `::${pseudo}` : ""]);
    } catch {
      return [];
    }
  };

  // To list the rules takes longer than all the rest, so the list is kept for as long as the sheets look the same.
  const stateRulesOf = (root) => {
    const marks = [...root.styleSheets, ...root.adoptedStyleSheets].flatMap((sheet) => {
      try {
        return [sheet, sheet.cssRules.length, sheet.cssRules[0]];
      } catch {
        // A sheet from another origin cannot be read.
        return [sheet];
      }
    });
    const kept = (bd.stateRules ??= new WeakMap()).get(root);
    if (!always && kept?.marks.length === marks.length && marks.every((mark, at) => mark === kept.marks[at])) return kept.found;
    const found = bd.sheets(root).filter(({ selector }) => selector.match(ANY_STATE)).map((rule) => ({
      ...rule,
      states: Object.keys(STATES).filter((state) => pattern(STATES[state]).test(rule.selector)),
      // A class without which it cannot match.
      needs: /^[^([\\]*?\.([\w-]+)(?=[\s.:#>+~[]|$)/.exec(rule.selector)?.[1].toLowerCase(),
    }));
    bd.stateRules.set(root, { marks, found });
    return found;
  };
  const classes = new Set(roots.flatMap((root) => [...root.querySelectorAll("[class]")]).flatMap((one) => one.getAttribute("class").toLowerCase().split(/\s+/)));

  const rules = new Map();
  const targets = new Map();
  let signature = "";
  for (const { root, selector, style, states, needs } of roots.flatMap(stateRulesOf)) {
    if ((needs && !classes.has(needs)) || !style.parentRule?.parentStyleSheet) continue;
    for (const state of states) {
      const withoutState = selector.includes(":not(") ? find(root, switched(selector)) : [];
      const found = [...find(root, switched(selector, state)), ...withoutState].filter(([element]) => bd.indexOf.has(element));
      if (!found.length) continue;
      for (let rule = style.parentRule; rule; rule = rule.parentRule) if (rule.selectorText) rules.set(rule, rule.selectorText);
      const names = [...style].flatMap((name) => (name.startsWith("--") ? THROUGH_VARIABLES : name.startsWith("transition") ? [] : name));
      signature += selector + style.cssText;
      for (const [element, pseudo] of found) {
        const index = bd.indexOf.get(element);
        const key = `${index} ${state} ${pseudo}`;
        if (!targets.has(key)) targets.set(key, { element, index, state, pseudo, names: new Set(), byScript: false });
        const target = targets.get(key);
        target.byScript ||= mayBeScripts(style.parentRule.parentStyleSheet);
        for (const name of names) target.names.add(name);
        signature += key + element.getAttribute("class") + element.getAttribute("style");
      }
    }
  }
  if (!targets.size) return [];
  // Most steps change none of this, and to switch the rules restyles the whole page.
  if (!always && bd.states?.signature === signature) return bd.states.found;

  const read = ({ element, pseudo, names }) => {
    // Unlike getComputedStyle, the map has no sizes that follow from the layout.
    const style = pseudo ? getComputedStyle(element, pseudo) : element.computedStyleMap();
    return [...names].map((name) => String(pseudo ? style.getPropertyValue(name) : style.get(name)));
  };
  const switchTo = (state) => rules.forEach((selector, rule) => (rule.selectorText = switched(selector, state)));
  const stills = roots.map((root) => {
    const sheet = new (root.defaultView ?? root.ownerDocument.defaultView).CSSStyleSheet();
    sheet.replaceSync("*, :host, ::before, ::after { transition-duration: 0s !important; transition-delay: 0s !important }");
    root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
    return [root, sheet];
  });
  const found = [];
  try {
    switchTo(null);
    for (const target of targets.values()) target.atRest = read(target);
    for (const [state, group] of Map.groupBy(targets.values(), (target) => target.state)) {
      switchTo(state);
      for (const target of group) {
        const values = read(target);
        const changed = [...target.names].map((name, at) => [name, values[at].toWellFormed()]).filter(([, value], at) => value !== target.atRest[at]);
        found.push([target.index, `${target.pseudo} ${state}`.trim(), Object.fromEntries(changed), target.byScript]);
      }
    }
  } finally {
    rules.forEach((selector, rule) => (rule.selectorText = selector));
    // The styles must be back before transitions are.
    for (const { element } of targets.values()) getComputedStyle(element).color;
    for (const [root, sheet] of stills) root.adoptedStyleSheets = root.adoptedStyleSheets.filter((other) => other !== sheet);
  }
  bd.states = { signature, found };
  return found;
}
