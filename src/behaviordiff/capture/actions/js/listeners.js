// Returns a target's listeners by their type, without those that the capture has added, whose names say so.
(target) => {
  const isPages = ({ listener }) => !String(listener.name).startsWith("behaviordiff");
  const byType = Object.entries(getEventListeners(target)).map(([type, listeners]) => [type, listeners.filter(isPages)]);
  return Object.fromEntries(byType.filter(([, listeners]) => listeners.length));
}
