// Adds, moves and removes a prompt's or a row's messages (templates/prompts/messages.html). A form sends them in the page's order.
const steps = {
  add(list) {
    const last = list.querySelector(".message:last-child select")?.value;
    list.append(list.parentElement.querySelector("template").content.cloneNode(true));
    list.lastElementChild.querySelector("select").value = last === "user" ? "assistant" : "user";
    list.lastElementChild.querySelector("textarea").focus();
  },
  // The neighbour moves, so that the pressed button keeps the focus.
  up: (list, message) => message.previousElementSibling && message.after(message.previousElementSibling),
  down: (list, message) => message.nextElementSibling && message.before(message.nextElementSibling),
  remove(list, message) {
    if (message.querySelector("textarea").value && !confirm("Remove this message?")) return;
    message.remove();
    list.parentElement.querySelector("[data-do=add]").focus();
  },
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-do]");
  if (!button) return;
  const list = button.closest(":has(> .messages)").querySelector(".messages");
  steps[button.dataset.do](list, button.closest(".message"));
  list.dispatchEvent(new Event("input", { bubbles: true }));
});
