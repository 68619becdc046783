// Puts a question to world/js/history.js. Each answer is an element or a document, with what is known of it.
(question, roots = bd.roots()) => {
  const answers = [];
  const hear = ({ target, detail }) => answers.push([target, JSON.parse(detail)]);
  for (const root of roots) root.addEventListener("behaviordiff-answer", hear, true);
  for (const root of roots) root.defaultView?.dispatchEvent(new CustomEvent("behaviordiff-ask", { detail: question }));
  for (const root of roots) root.removeEventListener("behaviordiff-answer", hear, true);
  return answers;
}
