// Returns values that the page itself shows for a field.
(field) => {
  const placeholder = field.placeholder ?? "";
  // "e.g. 42" holds an example, and "Your name" is a label. A digit or a sign marks an example too.
  const announced = /(?:\be\.?g\.?|\bex\.?|\bexample|\blike)[:,]?\s+([^)]+)/i.exec(placeholder)?.[1];
  const examples = [announced ?? (/[\d@/{<#]/.test(placeholder) ? placeholder : ""), field.list?.options[0]?.value];
  if (/search|filter|find|query/i.test(`${field.type} ${field.name} ${field.id} ${field.ariaLabel} ${placeholder}`)) {
    const rows = [...field.ownerDocument.querySelectorAll("li, td, h2, h3")].filter((one) => !one.closest("nav, header, footer"));
    examples.push(/\p{L}{3,}/u.exec(rows.at(1)?.textContent ?? "")?.[0]);
  }
  return examples.map((text) => (text ?? "").replace(/(\.{3}|…)$/, "").trim().toWellFormed()).filter((text) => text && text.length <= 200);
}
