// A graph that is wider than its canvas shrinks as far as stays legible, and scrolls to the step that matters.
const SMALLEST = 0.7;
let followed;

export function fitCanvas() {
  const canvas = document.querySelector(".canvas .diagram");
  if (!canvas) return;
  const picture = canvas.querySelector("svg");
  picture.style.zoom = Math.min(1, Math.max(SMALLEST, canvas.clientWidth / picture.getAttribute("width")));
  const [last] = [...canvas.querySelectorAll(".box.taken")].sort((a, b) => rect(b).y - rect(a).y);
  const box = last ?? canvas.querySelector(".box[aria-current]") ?? canvas.querySelector(".box");
  const place = `${box?.parentElement.id} ${canvas.clientWidth}`;
  if (!box || place === followed) return; // they may have scrolled elsewhere since
  followed = place;
  const [inner, outer] = [rect(box), rect(canvas)];
  const shift = (start, end) =>
    inner[start] < outer[start] || inner[end] > outer[end] ? (inner[start] + inner[end] - outer[start] - outer[end]) / 2 : 0;
  canvas.scrollBy(shift("left", "right"), shift("top", "bottom"));
}

const rect = (element) => element.getBoundingClientRect();

addEventListener("resize", fitCanvas);
fitCanvas();
