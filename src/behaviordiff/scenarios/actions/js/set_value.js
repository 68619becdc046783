// Sets a drop-down, or an input such as a date, as its picker would.
(element, { value, nth }) => {
  element.focus();
  if (element.options) {
    element.selectedIndex = [...element.options].filter((option) => option.label === value)[nth]?.index ?? -1;
  } else {
    // React wraps the element's own setter, and would take a value set through it for no change.
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(element, value);
  }
  // A script may have a global of its own by this name.
  const Event = document.createEvent("Event").constructor;
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}
