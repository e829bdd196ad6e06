"use strict";

const form = document.getElementById("upload");
const zone = form.querySelector(".drop");
const input = zone.querySelector("input");
const progress = document.getElementById("upload-progress");
const cancel = document.getElementById("upload-cancel");
const problem = document.getElementById("upload-problem");

function report(message) {
  problem.textContent = message;
  problem.hidden = !message;
}

function showChoice() {
  const file = input.files[0];
  zone.classList.toggle("filled", Boolean(file));
  zone.querySelector("strong").textContent = file ? file.name : "Drop your file here";
  zone.querySelector("span").textContent = file ? size(file.size) : "or click to choose it";
  report("");
}

function warnBeforeLeaving(event) {
  event.preventDefault();
}

function showProgress(share, words) {
  progress.querySelector("progress").value = share;
  progress.querySelector("span").textContent = words;
  cancel.hidden = share === 1; // with its last byte sent, the file is a submission
}

function setBusy(busy) {
  showProgress(0, "");
  progress.hidden = !busy;
  form.querySelectorAll(".row button").forEach((button) => (button.disabled = busy));
  window[busy ? "addEventListener" : "removeEventListener"]("beforeunload", warnBeforeLeaving);
}

async function send(data) {
  const metadata = { phase: form.dataset.phase, check_only: String(data.has("check_only")) };
  for (const name of ["system_name", "description"]) metadata[name] = data.get(name);
  setBusy(true);
  try {
    const response = await sendResumably(form, form.dataset.endpoint, input.files[0], metadata, showProgress, cancel);
    setBusy(false);
    window.location.assign(`/submissions/${response.submission}/`);
  } catch (error) {
    setBusy(false);
    report(error.message);
  }
}

zone.classList.add("scripted");
showChoice();
input.addEventListener("change", showChoice);

// The whole page takes a drop: a near miss would otherwise make the browser open the file.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("over");
});
document.addEventListener("dragleave", () => zone.classList.remove("over"));
document.addEventListener("drop", (event) => {
  const { files, items } = event.dataTransfer;
  if (!files.length) return;
  event.preventDefault();
  zone.classList.remove("over");
  if (files.length > 1 || items[0]?.webkitGetAsEntry()?.isDirectory) {
    report("Drop one file. Pack a folder or several files into a zip first.");
    return;
  }
  input.files = files;
  showChoice();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  report("");
  send(new FormData(form, event.submitter));
});
