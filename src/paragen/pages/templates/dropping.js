const input = document.querySelector("input[type=file]"), note = document.getElementById("status");

function send(files) {
  if (!files.length) return;
  note.hidden = false;
  if (files.length > 1) note.textContent = "Drop one photograph at a time. For many, use paragen describe.";
  else if (files[0].size > mostBytes) note.textContent = tooLarge;
  else {
    note.textContent = "Writing… The first photograph also loads the model.";
    input.files = files;
    input.form.submit();
  }
}
input.addEventListener("change", () => send(input.files));
addEventListener("paste", event => send(event.clipboardData.files));
addEventListener("dragover", event => event.preventDefault());
addEventListener("drop", event => {
  event.preventDefault();
  send(event.dataTransfer.files);
});
