// The search box: Ctrl-K opens it, the arrows choose, and Enter goes there.
const dialog = document.getElementById("search");
const input = dialog.querySelector("input");
const hits = () => [...dialog.querySelectorAll("[role=option]")];
let stale = false; // the list is of what was typed earlier
let entered = false;

function open() {
  input.value = "";
  stale = true;
  entered = false;
  dialog.showModal();
  input.dispatchEvent(new Event("opened"));
}

function choose(chosen) {
  for (const hit of hits()) hit.ariaSelected = hit === chosen;
  input.setAttribute("aria-activedescendant", chosen.id);
  chosen.scrollIntoView({ block: "nearest" });
}

document.getElementById("open-search").addEventListener("click", open);
addEventListener(
  "keydown",
  (event) => {
    if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    open();
  },
  { capture: true },
);

input.addEventListener("input", () => (stale = true));
input.addEventListener("keydown", (event) => {
  const all = hits();
  const at = all.findIndex((hit) => hit.ariaSelected === "true");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && all.length) {
    event.preventDefault();
    choose(all.at((at + step) % all.length));
  } else if (event.key === "Enter" && !event.isComposing) {
    if (stale) entered = true;
    else all[at].click();
  }
});
dialog.addEventListener("htmx:afterSwap", ({ detail }) => {
  stale = detail.requestConfig.parameters.q !== input.value;
  choose(hits()[0]);
  if (entered && !stale) hits()[0].click();
});
addEventListener("pagehide", () => dialog.close());
