// Every document and open shadow root that the page's origin can reach.
() => {
  const roots = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) roots.push(element.shadowRoot);
      else if (element.contentDocument) roots.push(element.contentDocument);
    }
  }
  return roots;
}
