// What every page does. Behaviour hangs on attributes, since the content security policy allows no inline script.
import "./live.js";
import "./menu.js";

const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
document.cookie = `evalsite_zone=${zone}; path=/; max-age=31536000; samesite=lax`;

// On a small screen the sections and tabs scroll, and the current one stays in view.
for (const current of document.querySelectorAll(":is(.sidebar .sections, .tabs) > [aria-current]")) {
  const bar = current.parentElement;
  new ResizeObserver(() => {
    const [inner, outer] = [current.getBoundingClientRect(), bar.getBoundingClientRect()];
    bar.scrollBy((inner.left + inner.right - outer.left - outer.right) / 2, Math.max(0, inner.bottom - outer.bottom));
  }).observe(bar);
}

// A refused form opens at its first mistake.
const showMistake = () => document.querySelector('form[method="post"]:not([data-live]) [aria-invalid="true"]')?.focus();
showMistake();
document.addEventListener("htmx:afterSettle", ({ target }) => target.id === "main" && showMistake());

let toastTimer;
export function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = text;
  element.togglePopover(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.togglePopover(false), 5000);
}

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id === "drawer" && !target.open) target.showModal();
});
// A poll that was told to reload asks no more, or a slow page would be loaded twice.
document.addEventListener("htmx:beforeOnLoad", ({ target, detail: { xhr } }) => {
  if (xhr.getResponseHeader("HX-Refresh")) target.addEventListener("htmx:beforeRequest", (event) => event.preventDefault());
});
document.addEventListener("htmx:sendError", () => toast("The server cannot be reached."));
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const page = new DOMParser().parseFromString(xhr.responseText, "text/html");
  toast(page.getElementById("cause")?.textContent ?? `The server answered ${xhr.status}.`);
});

document.addEventListener("click", async ({ target }) => {
  const copy = target.closest("[data-copy]")?.dataset.copy;
  if (copy === undefined) return;
  if (!navigator.clipboard) return prompt("Copy this:", copy); // browsers offer it only over HTTPS and on localhost
  await navigator.clipboard.writeText(copy);
  toast("Copied.");
});

// A key presses, or focuses, the control that names it in data-key.
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input, textarea, select");
  if (typing && event.key === "Escape") event.target.blur();
  if (typing || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!control) return;
  event.preventDefault();
  control.click();
});

// A plain form asks first if it has data-confirm, then shows that it is being sent, and is sent once.
document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (event.defaultPrevented || form.method !== "post") return;
  const question = submitter?.dataset.confirm ?? form.dataset.confirm;
  if (form.querySelector("[aria-busy]") || (question && !confirm(question))) return event.preventDefault();
  submitter?.setAttribute("aria-busy", "true");
});
addEventListener("pageshow", () => {
  for (const button of document.querySelectorAll("[aria-busy]")) button.removeAttribute("aria-busy");
});
