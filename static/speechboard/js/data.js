"use strict";

const form = document.getElementById("data-upload");
const [send, cancel] = form.querySelectorAll("button");
const bar = form.querySelector("progress");
const note = form.querySelector("[role=status]");

function show(share, words) {
  bar.value = share;
  note.textContent = words;
}

function setBusy(busy) {
  send.disabled = form.elements.file.disabled = busy;
  cancel.hidden = bar.hidden = !busy;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  setBusy(true);
  try {
    const metadata = { role: "data", challenge: form.dataset.challenge };
    const { page } = await sendResumably(form.dataset.endpoint, form.elements.file, metadata, show, cancelledBy(cancel));
    show(0, ""); // Back may bring this page up as it was left.
    window.location.assign(page);
  } catch (error) {
    show(0, error.message);
  }
  setBusy(false);
});
