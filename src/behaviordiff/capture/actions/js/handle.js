// Readies one of the controls that were last listed for the mouse or the keyboard, or sets it as its picker would.
({ index, task, value }) => {
  const listed = window[Symbol.for("behaviordiff.controls")];
  const element = listed?.elements[index];
  if (!element?.isConnected) return null;
  if (task === "aim") {
    element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const point = listed.reach(element);
    return point === "away" ? null : point;
  }
  element.focus(task === "tab" ? { focusVisible: true } : {});
  if (task === "clear") {
    if (element.select) element.select();
    else getSelection().selectAllChildren(element);
  } else if (task === "set") {
    if (element.options) {
      element.selectedIndex = [...element.options].findIndex((option) => option.label === value);
    } else {
      // React wraps the element's own setter, and would take a value set through it for no change.
      Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(element, value);
    }
    element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    element.dispatchEvent(new Event("change", { bubbles: true }));
  }
  return null;
}
