// <trace-conditions> adds and removes the rows of a filter, and offers each field only the comparisons that it takes.
function fit(row) {
  const [field, key, op, value] = row.querySelectorAll("[name]");
  const taken = field.selectedOptions[0].dataset.ops.split(" ");
  for (const option of op.options) option.hidden = option.disabled = !taken.includes(option.value);
  if (!taken.includes(op.value)) op.value = taken[0];
  const isTime = field.value === "time";
  if (isTime && value.value.length === 10) value.value += "T00:00";
  value.type = isTime ? "datetime-local" : "text";
  value.setAttribute("list", `choices-${field.value}`);
  value.hidden = ["present", "absent"].includes(op.value);
  const named = { attribute: ["Attribute name", "deployment.environment"], eval: ["Eval name", "The eval’s name"] }[field.value];
  key.hidden = !named;
  key.setAttribute("list", `keys-${field.value}`);
  if (named) [key.ariaLabel, key.placeholder] = named;
  row.querySelector("[data-zone]").hidden = !isTime;
}

class TraceConditions extends HTMLElement {
  connectedCallback() {
    this.querySelectorAll(".condition").forEach(fit);
    this.onchange = ({ target }) => target.matches("select") && fit(target.closest(".condition"));
    this.onclick = ({ target }) => {
      if (target.closest("[data-add]")) this.#add();
      if (target.closest("[data-remove]")) this.#remove(target.closest(".condition"));
    };
  }

  #add() {
    const template = this.querySelector("template");
    template.before(template.content.cloneNode(true));
    fit(template.previousElementSibling);
    template.previousElementSibling.querySelector("select").focus();
  }

  #remove(row) {
    row.remove();
    this.querySelector("[data-add]").focus();
    this.dispatchEvent(new Event("change", { bubbles: true }));
    if (this.closest("form").method === "get") this.closest("form").requestSubmit();
  }
}

customElements.define("trace-conditions", TraceConditions);
