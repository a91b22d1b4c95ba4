// The Compare button works when exactly two runs are ticked.
function update() {
  const form = document.getElementById("compare");
  const picked = new FormData(form).getAll("runs").length;
  form.querySelector("button").disabled = picked !== 2;
  form.querySelector("small").textContent = ["Select two runs", "Select one more", ""][picked] ?? "Select only two";
}

for (const event of ["change", "htmx:afterSettle", "live-update"]) document.addEventListener(event, update);
addEventListener("pageshow", update);
