"use strict";

// The reference goes ahead of its form, resumably; the form then only names it.
const reference = document.getElementById("id_reference");
const uploaded = reference.form.elements.uploaded_reference;
const note = document.createElement("p");
note.setAttribute("role", "status");
note.textContent = uploaded.value && uploaded.dataset.waiting;
const cancel = Object.assign(document.createElement("button"), { type: "button", className: "button", textContent: uploaded.dataset.cancel, hidden: true });
reference.after(note, cancel);

reference.form.addEventListener("submit", async (event) => {
  if (!reference.files.length) return;
  event.preventDefault();
  if (reference.disabled) return;
  reference.disabled = true;
  cancel.hidden = false;
  reference.scrollIntoView({ block: "center" });
  try {
    const show = (share, words) => (note.textContent = words);
    const { id } = await sendResumably(reference.form, uploaded.dataset.endpoint, reference.files[0], { role: "reference" }, show, cancel);
    uploaded.value = id;
    reference.value = "";
    reference.form.requestSubmit(event.submitter);
  } catch (error) {
    note.textContent = error.message;
  } finally {
    reference.disabled = false;
    cancel.hidden = true;
  }
});
