// Asks the panels over a websocket, and shows each answer as it grows. See playground/views/answers.py.
import { typed } from "./liveform.js";
import "./message-list.js";

const form = document.querySelector(".playground");
const stop = document.getElementById("stop");
const asking = new Map(); // each panel that is waiting, and the socket that will answer it

const answerOf = (panel) => document.getElementById(`${panel}-answer`);

function ask(only) {
  const body = typed();
  if (only) body.set("only", only);
  const address = new URL(form.dataset.answers, location);
  address.protocol = address.protocol.replace("http", "ws");
  const socket = new WebSocket(address);
  for (const panel of only ? [only] : body.getAll("columns")) {
    release(panel);
    asking.set(panel, socket);
    answerOf(panel).innerHTML = '<pre dir="auto"></pre><small class="row"><span class="spinner"></span><span></span></small>';
    answerOf(panel).ariaBusy = "true";
  }
  stop.hidden = false;
  socket.onopen = () => socket.send(body.toString());
  socket.onmessage = ({ data }) => show(socket, JSON.parse(data));
  socket.onclose = () => {
    for (const [panel, own] of asking) if (own === socket) abandon(panel, "The connection closed before the answer was whole.");
  };
}

function show(socket, { panel, html, text, anew, status }) {
  const answer = answerOf(panel);
  if (asking.get(panel) !== socket) return;
  if (html === undefined && answer) {
    answer.firstChild[anew ? "replaceChildren" : "append"](text);
    answer.lastChild.lastChild.textContent = status;
    return;
  }
  if (answer) answer.innerHTML = html;
  release(panel);
}

function abandon(panel, why) {
  answerOf(panel)?.lastChild.replaceChildren(why);
  release(panel);
}

// Closing a socket stops its calls, so one is closed once no panel waits for it.
function release(panel) {
  const socket = asking.get(panel);
  asking.delete(panel);
  if (![...asking.values()].includes(socket)) socket?.close();
  answerOf(panel)?.removeAttribute("aria-busy");
  stop.hidden = !asking.size;
}

form.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-ask]");
  if (button) ask(button.dataset.ask);
});
stop.addEventListener("click", () => [...asking.keys()].forEach((panel) => abandon(panel, "Stopped.")));
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  ask();
});
