// What the page's origin has in local and session storage.
() => {
  const items = [];
  for (const name of ["localStorage", "sessionStorage"]) {
    try {
      for (const [key, value] of Object.entries(window[name])) items.push([name, key.toWellFormed(), value.toWellFormed()]);
    } catch {
      // A sandboxed document has no storage.
    }
  }
  return items;
}
