// Ticking the rows of a table. data-tick-all ticks those on the page, and data-total stands for those on every page.
// Any ticks bring up the form's data-when-ticked, and a click on a row follows its link of class "opens".
document.addEventListener("change", ({ target }) => {
  const form = target.closest("form") ?? target.closest("table");
  const whole = form?.querySelector("[data-tick-all]");
  if (!whole || target.type !== "checkbox") return;
  const boxes = [...whole.closest("table").querySelectorAll("tbody [type=checkbox]")];
  const everything = form.querySelector("[data-total]");
  if (target === whole || target === everything) for (const box of boxes) box.checked = target.checked;
  const ticked = boxes.filter((box) => box.checked).length;
  whole.checked = ticked === boxes.length;
  if (everything) everything.checked &&= whole.checked;
  const bar = form.querySelector("[data-when-ticked]");
  if (!bar) return;
  bar.hidden = !ticked;
  bar.firstElementChild.textContent = `${(everything?.checked ? +everything.dataset.total : ticked).toLocaleString("en")} selected`;
});

document.addEventListener("click", ({ target }) => {
  if (!target.closest(".tick, a, audio") && getSelection().isCollapsed) target.closest("tr")?.querySelector("a.opens")?.click();
});
