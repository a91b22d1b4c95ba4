// The editor of evals and of agents (templates/cotton/graph_editor.html).
import { fitCanvas } from "./canvas.js";
import { paintAll } from "./code-editor.js";
import "./liveform.js";

const form = document.querySelector("form[data-live]");
const dialog = document.getElementById("saving");
let edited = false;

function show() {
  paintAll();
  fitCanvas();
  if (form.querySelector("#run [aria-busy]")) document.getElementById("outcome").scrollIntoView({ block: "nearest" });
  if ("open" in dialog.dataset && !dialog.open) dialog.showModal();
}
form.addEventListener("redrawn", show);
show();

// Nothing in the dialog changes the graph, so typing there does not draw the form again.
dialog.addEventListener("input", (event) => event.stopPropagation());
dialog.addEventListener("click", ({ target }) => target.matches("[data-close]") && dialog.close());

form.addEventListener("input", ({ target }) => (edited ||= !target.closest("#test-panel")));
form.addEventListener("submit", ({ submitter }) => {
  if (submitter?.name === "save") edited = false;
  else edited ||= /^(add|remove):/.test(submitter?.value);
});
addEventListener("beforeunload", (event) => edited && event.preventDefault());
