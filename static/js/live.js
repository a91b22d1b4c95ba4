// <live-updates src="/path"> keeps a websocket open for as long as it is on the page.
// Each message maps the ids of elements to their new insides.
const FORBIDDEN = 4403;

class LiveUpdates extends HTMLElement {
  #socket;
  #failures = 0;

  connectedCallback() {
    this.hidden = true;
    const address = new URL(this.getAttribute("src"), location);
    address.protocol = address.protocol.replace("http", "ws");
    this.#socket = new WebSocket(address);
    this.#socket.onmessage = ({ data }) => {
      this.#failures = 0;
      for (const [id, html] of Object.entries(JSON.parse(data))) replaceInside(id, html);
    };
    this.#socket.onclose = ({ code }) => {
      if (code === FORBIDDEN) return location.reload();
      setTimeout(() => this.isConnected && this.connectedCallback(), Math.min(250 * 2 ** this.#failures++, 5000));
    };
  }

  disconnectedCallback() {
    const socket = this.#socket;
    socket.onclose = socket.onmessage = null;
    if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
    else socket.close();
  }
}

// Replacing an element between the press and the release of a button would swallow the click.
let released = Promise.resolve();
addEventListener("pointerdown", () => {
  released = new Promise((resolve) => {
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(resolve), { once: true });
    setTimeout(resolve, 1000);
  });
});

async function replaceInside(id, html) {
  await released;
  const element = document.getElementById(id);
  if (!element) return;
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  const ticked = [...element.querySelectorAll("input[id]:checked")].map((box) => box.id);
  element.innerHTML = html;
  htmx.process(element);
  for (const box of element.querySelectorAll("input[id]")) box.checked ||= ticked.includes(box.id);
  document.dispatchEvent(new Event("live-update"));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

customElements.define("live-updates", LiveUpdates);
