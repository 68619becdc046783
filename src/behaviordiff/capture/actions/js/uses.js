// Returns the tags of the actions that an element takes. It runs in the page's own world, the only one that shows its listeners.
(element, listenersOf, above, { useByListener, selectorByUse }) => {
  const CLICKED = /^(button|link|tab|menuitem|option|treeitem|combobox)$/;
  const TOGGLED = /^(checkbox|radio|switch|menuitemcheckbox|menuitemradio)$/;
  const TOUCH = /^(touchstart|touchend|onTouchStart|onTouchEnd)$/;
  const useOf = (listener) => (navigator.maxTouchPoints && TOUCH.test(listener) ? "click" : useByListener[listener]);
  const keys = Object.keys(element);
  const props = element[keys.find((key) => /^__react(Props|EventHandlers)\$/.test(key))] ?? {};
  // React listens for everything at its root, and keeps the true handlers with each element.
  const types = keys.some((key) => key.startsWith("_reactListening")) ? [] : Object.keys(listenersOf(element));
  const heard = new Set([...types, ...Object.keys(props).filter((name) => name.startsWith("on") && props[name])].map(useOf));
  if (element.nodeType !== Node.ELEMENT_NODE) return { heard };

  const tag = element.localName;
  const role = element.getAttribute("role") ?? "";
  const pointer = getComputedStyle(element).cursor === "pointer";
  const native = /^(button|summary|input|select|textarea)$/.test(tag) || (tag === "a" && element.hasAttribute("href"));
  const uses = [];
  if (tag === "select") uses.push("select");
  else if (tag === "input" && /^(checkbox|radio)$/.test(element.type)) uses.push("toggle");
  else if (tag === "input" && !/^(button|submit|reset|image|file)$/.test(element.type)) uses.push(element.readOnly ? "click" : "type");
  else if (tag === "textarea" || (element.isContentEditable && !element.parentElement?.isContentEditable)) {
    if (!element.readOnly) uses.push("type");
  } else if (native || CLICKED.test(role)) uses.push("click");
  else if (TOGGLED.test(role)) uses.push("toggle");
  else if (tag === "label" && element.control) {
    // A field that is hidden behind its styled label is used through that label.
    if (/^(checkbox|radio|file)$/.test(element.control.type) && element.control.getBoundingClientRect().width < 4) uses.push("toggle");
  } else if (!above.control && tag !== "body" && ((pointer && !above.pointer) || heard.has("click"))) uses.push("click");

  const sure = native || uses.length > 0 && (Boolean(role) || pointer || tag === "label");
  if (uses.length && !native && uses[0] !== "type" && element.tabIndex >= 0) uses.push("enter");
  for (const use of new Set(Object.values(useByListener))) if (use !== "click" && heard.has(use) && tag !== "body") uses.push(use);
  for (const [use, selector] of Object.entries(selectorByUse)) if (element.matches(selector) && !uses.includes(use)) uses.push(use);

  // A listener further up may be meant for any text below it.
  const hasText = [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  const plain = hasText && !uses.length && !above.control && !element.control;
  const guesses = plain ? ["click", "dblclick"].filter((use) => above.heard.has(use)) : [];
  return { uses, guesses, pointer, control: above.control || sure, heard: new Set([...above.heard, ...heard]) };
}
