// A checksum of a small copy of a canvas or a picture.
(canvas) => {
  try {
    const pen = Object.assign(new OffscreenCanvas(96, 96).getContext("2d", { willReadFrequently: true }), { imageSmoothingQuality: "high" });
    pen.drawImage(canvas, 0, 0, 96, 96);
    return pen.getImageData(0, 0, 96, 96).data.reduce((sum, level) => (Math.imul(sum, 31) + level) | 0, 0);
  } catch {
    // It is empty, or has a picture from another origin.
    return 0;
  }
}
