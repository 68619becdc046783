// What js/moving.js noted, by the places of the elements in the snapshot.
({ withCanvases, masks }) => {
  const MAX_PICTURES = 50;
  const isMasked = (element) => masks.some((mask) => element.closest(mask));
  const { moving, scrolls } = bd.motion ?? { moving: new Map(), scrolls: false };
  // A capture scrolls through the page, and so has noted beforehand where the load left it.
  const offsets = bd.offsetsAtLoad ?? bd.offsets();
  const listed = (pairs) => [...pairs].filter(([element]) => bd.indexOf.has(element)).map(([element, value]) => [bd.indexOf.get(element), value]);
  const canvases = [...bd.indexOf.keys()].filter((one) => withCanvases && one.localName === "canvas" && one.checkVisibility() && !moving.has(one));
  const pictures = [...bd.indexOf.keys()].filter((one) => withCanvases && one.localName === "img" && !isMasked(one) && one.complete && one.naturalWidth && one.checkVisibility());
  const known = (bd.pictureSums ??= new Map());
  const sumOf = (picture) => known.get(picture.currentSrc) ?? known.set(picture.currentSrc, bd.pixels(picture)).get(picture.currentSrc);
  const drawn = [...canvases.map((one) => [one, bd.pixels(one)]), ...pictures.slice(0, MAX_PICTURES).map((one) => [one, sumOf(one)])];
  return {
    canvases: Object.fromEntries(listed(drawn)),
    animations: Object.fromEntries(listed(moving).map(([index, courses]) => [index, [...courses].filter(Boolean).sort().join("; ")])),
    offsets: Object.fromEntries(listed(offsets)),
    scrollsItself: bd.offsetsAtLoad ? offsets.some(([, { left, top }]) => left || top) : scrolls,
  };
}
