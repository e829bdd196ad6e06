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
  send.disabled = busy;
  cancel.hidden = bar.hidden = !busy;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  setBusy(true);
  try {
    const metadata = { role: "data", challenge: form.dataset.challenge };
    const { page } = await sendResumably(form, form.dataset.endpoint, form.elements.file.files[0], metadata, show, cancel);
    window.location.assign(page);
  } catch (error) {
    show(0, error.message);
    setBusy(false);
  }
});
