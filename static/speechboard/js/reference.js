"use strict";

// A setup's files go ahead of their form, resumably; the form then only names them.
const files = [...document.querySelectorAll("[data-file]")].map((uploaded) => {
  const input = document.getElementById(uploaded.dataset.file);
  const note = document.createElement("p");
  note.setAttribute("role", "status");
  note.textContent = uploaded.value && uploaded.dataset.waiting;
  const cancel = Object.assign(document.createElement("button"), { type: "button", className: "button", textContent: uploaded.dataset.cancel, hidden: true });
  input.after(note, cancel);
  return { uploaded, input, note, cancel };
});

async function sendAhead({ uploaded, input, note, cancel }) {
  input.disabled = true;
  cancel.hidden = false;
  input.scrollIntoView({ block: "center" });
  const signal = cancelledBy(cancel);
  try {
    const show = (share, words) => (note.textContent = words);
    const { id } = await sendResumably(uploaded.dataset.endpoint, input, { role: "reference" }, show, signal);
    uploaded.value = id;
    input.value = "";
    note.textContent = uploaded.dataset.waiting;
    return true;
  } catch (error) {
    // The next save must not send a file that was cancelled, nor an earlier one that it was to replace.
    uploaded.value = "";
    if (signal.aborted) forgetChoice(input);
    note.textContent = error.message;
    return false;
  } finally {
    input.disabled = false;
    cancel.hidden = true;
  }
}

files[0]?.input.form.addEventListener("submit", async (event) => {
  const next = files.find(({ input }) => input.files.length);
  if (!next) return;
  event.preventDefault();
  if (files.some(({ input }) => input.disabled)) return;
  if (await sendAhead(next)) next.input.form.requestSubmit(event.submitter);
});
