// What js/moving.js noted, by the places of the elements in the snapshot.
({ withCanvases }) => {
  const { moving, scrolls } = bd.motion ?? { moving: new Map(), scrolls: false };
  // A capture scrolls through the page, and so has noted beforehand where the load left it.
  const offsets = bd.offsetsAtLoad ?? bd.offsets();
  const listed = (pairs) => [...pairs].filter(([element]) => bd.indexOf.has(element)).map(([element, value]) => [bd.indexOf.get(element), value]);
  const canvases = [...bd.indexOf.keys()].filter((one) => withCanvases && one.localName === "canvas" && one.checkVisibility() && !moving.has(one));
  return {
    canvases: Object.fromEntries(listed(canvases.map((canvas) => [canvas, bd.pixels(canvas)]))),
    animations: Object.fromEntries(listed(moving).map(([index, courses]) => [index, [...courses].filter(Boolean).sort().join("; ")])),
    offsets: Object.fromEntries(listed(offsets)),
    scrollsItself: bd.offsetsAtLoad ? offsets.some(([, { left, top }]) => left || top) : scrolls,
  };
}
