// Returns a point on an element that is shown as hovered though the mouse has left the page, or null.
() => {
  if (document.documentElement.matches(":is(:hover)")) return null;
  const box = [...document.querySelectorAll(":is(:hover)")].pop()?.getBoundingClientRect();
  return box?.width && box.height ? [box.x + box.width / 2, box.y + box.height / 2] : null;
}
