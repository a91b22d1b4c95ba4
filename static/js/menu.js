// A <details class="menu"> closes on a choice, on Escape and when it is left, and its entries answer to the arrow keys.
const openMenus = () => document.querySelectorAll("details.menu[open]");

document.addEventListener("click", ({ target }) => {
  for (const menu of openMenus()) menu.open = menu.firstElementChild.contains(target);
});
document.addEventListener("focusout", ({ relatedTarget }) => {
  if (relatedTarget?.tabIndex >= 0) for (const menu of openMenus()) menu.open = menu.contains(relatedTarget);
});

document.addEventListener("keydown", (event) => {
  const menu = event.target.closest("details.menu");
  if (!menu) return;
  if (event.key === "Escape" && menu.open) {
    event.preventDefault();
    menu.open = false;
    return menu.firstElementChild.focus();
  }
  const entries = [...menu.querySelectorAll("a, button:enabled")];
  const at = entries.indexOf(event.target);
  const next = { ArrowDown: (at + 1) % entries.length, ArrowUp: Math.max(at, 0) - 1, Home: 0, End: -1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  menu.open = true;
  entries.at(next)?.focus();
});

// It opens leftwards, unless the page ends there.
function place() {
  for (const menu of openMenus()) {
    const room = menu.getBoundingClientRect().right - menu.closest("main, dialog").getBoundingClientRect().left;
    menu.classList.toggle("rightwards", room < menu.lastElementChild.offsetWidth);
  }
}
document.addEventListener("toggle", place, true);
addEventListener("resize", place);
