// Returns what a dialog may want typed into its only field: the words that it quotes or stresses.
(field) => {
  const dialog = field.closest("dialog, [role=dialog], [role=alertdialog]");
  const fields = dialog?.querySelectorAll("input:not([type=hidden], [type=checkbox], [type=radio]), textarea, select");
  if (fields?.length !== 1 || field.type !== "text" || field.role) return [];
  const quoted = [...`${dialog.innerText} ${field.placeholder}`.matchAll(/["“„«]([^"“”«»\n]{1,60})["”“»]/g)].map((found) => found[1]);
  const isStressed = (element) => {
    const [own, above] = [element, element.parentElement].map((one) => getComputedStyle(one));
    return own.display === "inline" && (Number(own.fontWeight) > Number(above.fontWeight) || own.fontFamily !== above.fontFamily);
  };
  const stressed = [...dialog.querySelectorAll(":not(:has(*), button *)")].filter(isStressed).map((element) => element.textContent);
  const texts = [...quoted, ...stressed].map((text) => text.trim().toWellFormed()).filter((text) => /\p{L}/u.test(text) && text.length <= 60);
  return [...new Set(texts)].slice(0, 3);
}
