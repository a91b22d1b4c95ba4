// Adds, moves and removes a prompt's messages. The form sends them in the order of the page.
const form = document.getElementById("editor");
const list = document.getElementById("messages");
let unsaved = "unsaved" in form.dataset;

const steps = {
  add() {
    const last = list.querySelector(".message:last-child select")?.value;
    list.append(document.getElementById("blank-message").content.cloneNode(true));
    list.lastElementChild.querySelector("select").value = last === "user" ? "assistant" : "user";
    list.lastElementChild.querySelector("textarea").focus();
  },
  // The neighbour moves, so that the pressed button keeps the focus.
  up: (message) => message.previousElementSibling && message.after(message.previousElementSibling),
  down: (message) => message.nextElementSibling && message.before(message.nextElementSibling),
  remove(message) {
    if (message.querySelector("textarea").value && !confirm("Remove this message?")) return;
    message.remove();
    form.querySelector("[data-do=add]").focus();
  },
};

form.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-do]");
  if (!button) return;
  steps[button.dataset.do](button.closest(".message"));
  list.dispatchEvent(new Event("input", { bubbles: true }));
});
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  document.getElementById("publish").click();
});
form.addEventListener("input", () => (unsaved = true));
addEventListener("submit", (event) => (unsaved &&= event.defaultPrevented));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
