// Waits for the first contentful paint, and gives its time.
() =>
  new Promise((resolve) => {
    const look = (list) => list.getEntriesByName("first-contentful-paint").forEach(({ startTime }) => resolve(startTime));
    new PerformanceObserver(look).observe({ type: "paint", buffered: true });
  })
