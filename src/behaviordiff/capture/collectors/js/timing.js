// Reads the load's performance entries.
() => {
  const entries = (type) => {
    const observer = new PerformanceObserver(() => {});
    observer.observe({ type, buffered: true });
    return observer.takeRecords();
  };
  const pathOf = (element) => {
    const { parentElement: parent, localName: tag } = element;
    return parent ? [...pathOf(parent), [tag, [...parent.children].filter(({ localName }) => localName === tag).indexOf(element)]] : [];
  };
  const describe = (node) => {
    const element = node?.nodeType === Node.TEXT_NODE ? node.parentElement : node;
    if (!element?.localName) return null;
    const words = (element.alt || element.innerText || "").trim().replace(/\s+/g, " ").slice(0, 40).toWellFormed();
    return [element.localName + (element.id ? `#${element.id}` : "") + (words ? ` "${words}"` : ""), pathOf(element)];
  };
  const [navigation] = entries("navigation");
  const largest = entries("largest-contentful-paint").at(-1);
  const MARKS = ["requestStart", "responseStart", "responseEnd", "domInteractive", "domContentLoadedEventEnd", "loadEventEnd"];
  return {
    fcp: entries("paint").find(({ name }) => name === "first-contentful-paint")?.startTime ?? null,
    lcp: largest?.startTime ?? null,
    lcpElement: describe(largest?.element),
    // No input comes during a timed load, so `hadRecentInput` could only be wrong.
    shifts: observed["layout-shift"]().map(({ startTime, value, sources }) => [startTime, value, describe(sources[0]?.node)]),
    longTasks: observed.longtask().map(({ startTime, duration }) => [startTime, duration]),
    navigation: Object.fromEntries(MARKS.map((name) => [name, navigation?.[name] ?? 0])),
  };
}
