// Colours, line numbers and indenting for a <textarea class="code">. The text is painted in a layer behind it.
const TOKENS = new RegExp(
  [
    /(?<comment>#.*)/,
    /(?<string>\b[rfb]{1,2}(?=["'])|"""[^]*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')/,
    /(?<number>\b(?:\d[\d_.]*|True|False|None)\b)/,
    /(?<keyword>\b(?:and|as|assert|break|class|continue|def|elif|else|except|finally|for|from|if|import|in|is|lambda|not|or|pass|raise|return|try|while|with)\b)/,
  ].map((pattern) => pattern.source).join("|"),
  "g",
);
const INDENT = "    ";
const make = (tag, className, textContent = "") => Object.assign(document.createElement(tag), { className, textContent });

export function paintAll() {
  document.querySelectorAll("textarea.code").forEach(paint);
}

function paint(area) {
  const layer = area.parentElement.querySelector(".painted") ?? area.parentElement.appendChild(make("div", "painted"));
  const lines = [make("div", "")];
  const write = (text, kind) => text.split("\n").forEach((piece, index) => {
    if (index) lines.push(make("div", ""));
    lines.at(-1).append(make("span", kind, piece));
  });
  let end = 0;
  for (const match of area.value.matchAll(TOKENS)) {
    write(area.value.slice(end, match.index), "");
    write(match[0], `is-${Object.keys(match.groups).find((kind) => match.groups[kind])}`);
    end = match.index + match[0].length;
  }
  write(area.value.slice(end), "");
  layer.ariaHidden = "true";
  layer.replaceChildren(...lines);
}

let leaving = false; // after Escape, Tab moves on as it does anywhere else
function onKey(event) {
  const { target: area, key, shiftKey } = event;
  const wasLeaving = leaving;
  if (key !== "Shift") leaving = key === "Escape";
  const { value, selectionStart: from, selectionEnd: to } = area;
  const lineStart = from && value.lastIndexOf("\n", from - 1) + 1;
  // Unlike setting the value, this keeps the browser's undo history.
  const type = (text) => (event.preventDefault(), document.execCommand("insertText", false, text));
  if (key === "Enter" && !event.isComposing) {
    const line = value.slice(lineStart, from);
    type(`\n${line.match(/^ */)[0]}${line.trimEnd().endsWith(":") ? INDENT : ""}`);
  } else if (key === "Tab" && !wasLeaving) {
    if (from === to && !shiftKey) return type(INDENT);
    const lines = value.slice(lineStart, to).replace(shiftKey ? /^ {1,4}/gm : /^(?=.)/gm, shiftKey ? "" : INDENT);
    area.selectionStart = lineStart;
    type(lines);
    if (from !== to) area.selectionStart = lineStart;
  }
}

document.addEventListener("input", ({ target }) => target.matches("textarea.code") && paint(target));
document.addEventListener("keydown", (event) => event.target.matches("textarea.code") && onKey(event));
paintAll();
