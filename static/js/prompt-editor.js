// The prompt editor: publishing by keyboard, and a warning before unsaved work is left.
import "./message-list.js";

const form = document.getElementById("editor");
let unsaved = "unsaved" in form.dataset;

form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  document.getElementById("publish").click();
});
form.addEventListener("input", () => (unsaved = true));
addEventListener("submit", (event) => (unsaved &&= event.defaultPrevented));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
