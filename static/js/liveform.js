// A <form data-live> is posted as it is filled in, and when a button named "do" is pressed. The server draws it again,
// and only the differences are applied, so focus and whatever has been typed meanwhile stay as they are.
// A control's data-wish is posted in place of "refresh".
import { toast } from "./page.js";

const form = document.querySelector("form[data-live]");
let queue = Promise.resolve();
let timer;

form?.addEventListener("input", ({ target }) => {
  clearTimeout(timer);
  timer = setTimeout(send, target.matches("select, [type=checkbox]") ? 0 : 300, target.dataset.wish ?? "refresh");
});
form?.addEventListener("submit", (event) => {
  clearTimeout(timer);
  const button = event.submitter;
  if (button?.name !== "do") return;
  event.preventDefault();
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  send(button.value).then(() => (button.ariaBusy = null));
});

export const typed = () => new URLSearchParams(new FormData(form));

// One at a time, each reading the form as the one before left it.
function send(wish) {
  queue = queue
    .then(async () => redraw(await drawing(typed(), wish)))
    .catch(() => toast("The form could not be updated. What you typed is kept."));
  return queue;
}

export async function drawing(body, wish) {
  body.set("do", wish);
  const response = await fetch(location.href, { method: "POST", body });
  return new DOMParser().parseFromString(await response.text(), "text/html").querySelector("form[data-live]");
}

export function redraw(fresh) {
  morph(form, fresh);
  form.querySelector("[data-focus]")?.focus();
  window.htmx?.process(form);
  form.dispatchEvent(new Event("redrawn"));
}

// What makes an element the same one in the next drawing: its id, else the first control in it.
const keyOf = (node) => node.getAttribute?.("id") ?? node.querySelector?.("[name]:not(button)")?.name;
const choicesOf = (select) => JSON.stringify([...select.options].map((option) => option.value));

function morph(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  if (node.hasAttribute("data-keep")) return; // a script looks after it
  // A control that has been used ignores its value, checked and selected attributes, so copying them is safe.
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open" && name !== "aria-busy") node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    const closedByHand = name === "open" && !fresh.querySelector(".problem");
    if (node.getAttribute(name) !== value && !closedByHand) node.setAttribute(name, value);
  }
  if (node.nodeName === "SELECT" && choicesOf(node) !== choicesOf(fresh)) {
    const { value } = fresh;
    node.replaceChildren(...fresh.childNodes);
    node.value = value;
    return;
  }

  const rest = [...node.childNodes];
  for (const child of [...fresh.childNodes]) {
    const key = keyOf(child);
    const index = (key ? rest : rest.slice(0, 1)).findIndex((old) => old.nodeName === child.nodeName && keyOf(old) === key);
    if (index < 0) {
      node.insertBefore(child, rest[0] ?? null);
    } else {
      for (const gone of rest.splice(0, index)) gone.remove();
      morph(rest.shift(), child);
    }
  }
  for (const gone of rest) gone.remove();
}
