// Keeps the playground's panels and answers in this tab, so that they outlive a reload or a visit to another page.
import { drawing, redraw, typed } from "./liveform.js";
import { toast } from "./page.js";

const form = document.querySelector(".playground");
const key = `${form.dataset.person} ${location.pathname}${location.search}`;
const TOKEN = "csrfmiddlewaretoken";

function remember() {
  const body = typed();
  body.delete(TOKEN);
  const answers = [...form.querySelectorAll(".reply > [aria-live]:not([aria-busy])")].map(({ id, innerHTML }) => [id, innerHTML]);
  sessionStorage.setItem(key, JSON.stringify({ body: body.toString(), answers }));
}

async function recall({ body, answers }) {
  const fresh = await drawing(new URLSearchParams(`${body}&${TOKEN}=${typed().get(TOKEN)}`), "refresh");
  form.querySelector(".panels").replaceWith(fresh.querySelector(".panels").cloneNode()); // a redraw leaves messages alone
  redraw(fresh);
  for (const [id, html] of answers) document.getElementById(id).innerHTML = html;
}

// A link to a prompt shows that prompt, whatever was made of it last time.
const followedLink = location.search && performance.getEntriesByType("navigation")[0].type === "navigate";
const kept = !followedLink && sessionStorage.getItem(key);
try {
  form.inert = Boolean(kept);
  if (kept) await recall(JSON.parse(kept));
  addEventListener("pagehide", remember);
} catch {
  toast("Your panels could not be brought back. Reload to try again.");
} finally {
  form.inert = false;
}

// Following that link again would replace what was edited here.
let edited = false;
form.addEventListener("input", ({ target }) => (edited ||= Boolean(location.search && target.closest(".panel"))));
addEventListener("beforeunload", (event) => edited && form.querySelector("[data-unsaved]") && event.preventDefault());

document.getElementById("start-over").addEventListener("click", () => {
  if (!confirm("Clear every panel and answer? Saved versions stay.")) return;
  removeEventListener("pagehide", remember);
  sessionStorage.removeItem(key);
  edited = false;
  location.reload();
});
