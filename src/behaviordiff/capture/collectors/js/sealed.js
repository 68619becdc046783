// For the element of a frame whose document the snapshot cannot reach, what a report calls it. Otherwise null.
(frame, { selector, ignore }) => {
  const counts = (!selector || frame.closest(selector)) && !ignore.some((one) => frame.closest(one));
  return counts && !frame.contentDocument && frame.checkVisibility() ? frame.title || frame.name || frame.id : null;
}
