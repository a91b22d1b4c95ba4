// Choosing or dropping a file sends it.
const input = document.querySelector(".dropzone input");
const busy = document.querySelector(".dropzone [data-busy]");
input.addEventListener("change", () => {
  if (!input.files.length) return;
  busy.hidden = false;
  input.form.requestSubmit();
});
addEventListener("pageshow", () => {
  busy.hidden = true;
  input.value = "";
});
