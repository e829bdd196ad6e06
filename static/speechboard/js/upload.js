"use strict";

const uploadWords = document.currentScript.dataset;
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
  zone.querySelector("strong").textContent = file ? file.name : uploadWords.drop;
  zone.querySelector("span").textContent = file ? size(file.size) : uploadWords.click;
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

// A resumable upload carries one file, so that of a declaration goes ahead and is named by its id.
async function attach(file) {
  const body = new FormData();
  body.set("file", file);
  const headers = headersOf(form);
  const response = await fetch(form.dataset.attach, { method: "POST", body, headers }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (!answer?.id) throw new Error(answer?.detail ?? filled(uploadWords.notSent, { name: file.name }));
  return answer.id;
}

async function declarations() {
  const declared = {};
  for (const field of form.querySelectorAll("[name^='declare.']")) {
    if (field.type === "file") declared[field.name] = field.files.length ? await attach(field.files[0]) : "";
    else if (field.type === "checkbox") declared[field.name] = field.checked ? "yes" : field.required ? "" : "no";
    else declared[field.name] = field.value;
  }
  return declared;
}

async function send(data) {
  const metadata = { phase: form.dataset.phase, check_only: String(data.has("check_only")) };
  for (const name of ["system_name", "description"]) metadata[name] = data.get(name);
  setBusy(true);
  try {
    Object.assign(metadata, await declarations());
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
  zone.classList.remove("over");
  if (!files.length || event.target.matches?.("[type=file][name^='declare.']")) return;
  event.preventDefault();
  if (files.length > 1 || items[0]?.webkitGetAsEntry()?.isDirectory) {
    report(uploadWords.oneFile);
    return;
  }
  input.files = files;
  showChoice();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  report(input.files.length ? "" : uploadWords.noFile);
  if (input.files.length) send(new FormData(form, event.submitter));
});
