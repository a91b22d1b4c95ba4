// The prompt editor: inserting variables, publishing by keyboard, and a warning before unsaved work is left.
import "./message-list.js";

const form = document.getElementById("editor");
let unsaved = "unsaved" in form.dataset;

let writing;
form.addEventListener("focusin", ({ target }) => target.matches(".message textarea") && (writing = target));
form.addEventListener("click", ({ target }) => {
  const name = target.closest("[data-insert]")?.dataset.insert;
  const box = writing?.isConnected ? writing : form.querySelector(".message:last-child textarea");
  if (name === undefined || !box) return;
  box.setRangeText(`{{${name}}}`, box.selectionStart, box.selectionEnd, "end");
  box.focus();
  box.dispatchEvent(new Event("input", { bubbles: true }));
});
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  document.getElementById("publish").click();
});
form.addEventListener("input", () => (unsaved = true));
addEventListener("submit", (event) => (unsaved &&= event.defaultPrevented));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
