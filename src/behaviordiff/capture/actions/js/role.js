// Returns an element's ARIA role and name. Unlike the standard's algorithm, it also names a clickable <div> by its text.
// Finding ids are made from these names.
(element) => {
  const INPUTS = {
    button: "button", submit: "button", reset: "button", image: "button", file: "button", checkbox: "checkbox", radio: "radio",
    range: "slider", number: "spinbutton", search: "searchbox",
  };
  const tag = element.localName;
  const role =
    element.getAttribute("role")?.trim().split(/\s+/)[0] ||
    (tag === "input" && (element.list ? "combobox" : (INPUTS[element.type] ?? "textbox"))) ||
    (tag === "select" && (element.multiple || element.size > 1 ? "listbox" : "combobox")) ||
    (tag === "a" && element.hasAttribute("href") && "link") ||
    ({ button: "button", textarea: "textbox" }[tag] ?? "");

  const textOf = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.nodeType !== Node.ELEMENT_NODE || /^(input|select|textarea|style|script)$/.test(node.localName)) return "";
    const { display } = getComputedStyle(node);
    if (display === "none" || node.ariaHidden === "true") return "";
    const text = node.ariaLabel || node.getAttribute("alt") || contentOf(node);
    return display === "inline" || display === "contents" ? text : ` ${text} `;
  };
  const contentOf = (node) => {
    const assigned = node.assignedNodes?.() ?? [];
    return [...(assigned.length ? assigned : (node.shadowRoot ?? node).childNodes)].map(textOf).join("");
  };
  const labellers = (element.getAttribute("aria-labelledby") ?? "").split(/\s+/);
  const isField = /^(input|select|textarea)$/.test(tag) || element.isContentEditable;
  const sources = [
    () => labellers.map((id) => element.getRootNode().getElementById(id)?.textContent ?? "").join(" "),
    () => element.ariaLabel,
    () => [...(element.labels ?? [])].map(contentOf).join(" "),
    () => tag === "input" && role === "button" && element.type !== "file" && (element.value || element.alt || { submit: "Submit", reset: "Reset" }[element.type]),
    () => !isField && contentOf(element),
    () => element.getAttribute("title"),
    () => element.getAttribute("placeholder"),
  ];
  for (const source of sources) {
    const name = (source() || "").replace(/\s+/g, " ").trim();
    if (name) return { role, name };
  }
  return { role, name: "" };
}
