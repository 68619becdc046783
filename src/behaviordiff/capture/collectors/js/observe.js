// Keeps every layout shift and long task from the start of a load. The browser's own buffer holds only the first 150.
() => {
  const observed = (globalThis.observed = { "layout-shift": [], longtask: [] });
  for (const [type, entries] of Object.entries(observed)) {
    const observer = new PerformanceObserver((list) => entries.push(...list.getEntries()));
    observer.observe({ type, buffered: true });
    observed[type] = () => [...entries, ...observer.takeRecords()];
  }
}
