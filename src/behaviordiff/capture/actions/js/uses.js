// Returns the tags of the actions that an element takes. It runs in the page's own world, the only one that shows its listeners.
(element, listenersOf, above, { useByListener, selectorByUse }) => {
  const CLICKED = /^(button|link|tab|menuitem|option|treeitem|combobox)$/;
  const TOGGLED = /^(checkbox|radio|switch|menuitemcheckbox|menuitemradio)$/;
  const PRESS = /^(on)?(pointer|mouse)down$/i;
  const DRAGGED = /^(grab|move|crosshair|[a-z]+-resize)$/;
  const TOUCH = /^(touchstart|touchend|onTouchStart|onTouchEnd)$/;
  const useOf = (listener) => (navigator.maxTouchPoints && TOUCH.test(listener) ? "click" : useByListener[listener]);
  const keys = Object.keys(element);
  const props = element[keys.find((key) => /^__react(Props|EventHandlers)\$/.test(key))] ?? {};
  // React listens for everything at its root, and keeps the true handlers with each element.
  const types = keys.some((key) => key.startsWith("_reactListening")) ? [] : Object.keys(listenersOf(element));
  const events = [...types, ...Object.keys(props).filter((name) => name.startsWith("on") && props[name])];
  const heard = new Set(events.map(useOf));
  const hears = (pattern) => events.some((event) => pattern.test(event));
  if (element.nodeType !== Node.ELEMENT_NODE) return { heard };

  const tag = element.localName;
  const role = element.getAttribute("role") ?? "";
  const { cursor } = getComputedStyle(element);
  const pointer = cursor === "pointer";
  const native = /^(button|summary|input|select|textarea)$/.test(tag) || (tag === "a" && element.hasAttribute("href"));
  // A dialog listens for clicks to tell those on its backdrop from those on its content.
  const isDialog = tag === "dialog" || /^(alert)?dialog$/.test(role);
  // A tooltip comes and goes with the mouse, and listens only to keep its events from the page.
  const inTooltip = role === "tooltip" || above.inTooltip;
  if (inTooltip && !native && !pointer) return { ...above, uses: [], guesses: [], takesDrop: false, pointer, inTooltip };
  const uses = [];
  if (tag === "select") uses.push("select");
  else if (tag === "input" && /^(checkbox|radio)$/.test(element.type)) uses.push("toggle");
  else if (tag === "input" && element.type === "file") uses.push("upload");
  else if (tag === "input" && !/^(button|submit|reset|image)$/.test(element.type)) uses.push(element.readOnly ? "click" : "type");
  else if (tag === "textarea" || (element.isContentEditable && !element.parentElement?.isContentEditable)) {
    if (!element.readOnly) uses.push("type");
  } else if (native || CLICKED.test(role)) uses.push("click");
  else if (TOGGLED.test(role)) uses.push("toggle");
  else if (tag === "label" && element.control) {
    // A field that is hidden behind its styled label is used through that label.
    const { type } = element.control;
    if (/^(checkbox|radio|file)$/.test(type) && element.control.getBoundingClientRect().width < 4) uses.push(type === "file" ? "upload" : "toggle");
  } else if (!above.control && tag !== "body" && !isDialog && ((pointer && !above.pointer) || heard.has("click"))) uses.push("click");

  const sure = native || uses.length > 0 && (Boolean(role) || pointer || tag === "label");
  if (uses.length && !native && uses[0] !== "type" && element.tabIndex >= 0) uses.push("enter");
  const takesFocus = element.tabIndex >= 0 || element.isContentEditable;
  const isAble = {
    key: () => takesFocus,
    paste: () => takesFocus,
    wheel: () => hears(/wheel$/i) || element.scrollHeight > element.clientHeight + 1,
    drop: () => element.draggable,
    drag: () => !uses.includes("type") && (hears(PRESS) || tag === "canvas"),
  };
  for (const use of heard) if (use && use !== "click" && tag !== "body" && (isAble[use]?.() ?? true)) uses.push(use);
  // Keys go to what has the focus, so a box that listens for them hands them down to the controls in it.
  if (above.keyBox && element.tabIndex >= 0 && !uses.includes("key")) uses.push("key");
  if (DRAGGED.test(cursor) && cursor !== above.cursor && tag !== "body") {
    for (const use of /grab|move/.test(cursor) ? ["drag", "drop"] : ["drag"]) if (!uses.includes(use)) uses.push(use);
  }
  for (const [use, selector] of Object.entries(selectorByUse)) if (element.matches(selector) && !uses.includes(use)) uses.push(use);

  // A listener further up may be meant for any text below it.
  const hasText = [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  const plain = hasText && !uses.length && !above.control && !element.control;
  const guesses = plain ? ["click", "dblclick"].filter((use) => above.heard.has(use)) : [];
  if (isDialog && heard.has("click") && !guesses.includes("click")) guesses.push("click");
  // What listens for a press and for no click may start a drag, which a listener further up then follows.
  const mayDrag = tag === "canvas" ? above.heard.has("click") || heard.has("click") : hears(PRESS) && !native && !hears(/^(on)?click$/i);
  if (mayDrag && tag !== "body" && !uses.includes("drag")) guesses.push("drag");
  return {
    uses,
    guesses,
    pointer,
    cursor,
    inTooltip,
    takesDrop: hears(/^(on)?drop$/i) && tag !== "body",
    hearsLeaving: hears(/^(blur|focusout|onBlur|change)$/),
    keyBox: heard.has("key") && !takesFocus && tag !== "body" ? element : above.keyBox,
    control: above.control || sure,
    heard: new Set([...above.heard, ...heard]),
  };
}
