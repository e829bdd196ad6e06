"use strict";

const uploadWords = document.currentScript.dataset;
const form = document.getElementById("upload");
const zone = form.querySelector(".drop");
const input = zone.querySelector("input");
const progress = document.getElementById("upload-progress");
const cancel = document.getElementById("upload-cancel");
const problem = document.getElementById("upload-problem");
const scoreButton = document.getElementById("upload-score");
const checkButton = document.getElementById("upload-check");
let tookBefore = document.getElementById("standing").dataset.takes;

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
}

function offerButtons() {
  const { takes } = document.getElementById("standing").dataset;
  if (takes !== tookBefore) report(""); // The notice above now says it, or the refusal no longer holds.
  tookBefore = takes;
  scoreButton.hidden = takes !== "all";
  checkButton.hidden = takes === "nothing";
  for (const button of [scoreButton, checkButton]) button.disabled = button.hidden || !progress.hidden;
}

function setBusy(busy) {
  showProgress(0, "");
  progress.hidden = !busy;
  input.disabled = busy;
  offerButtons();
  window[busy ? "addEventListener" : "removeEventListener"]("beforeunload", warnBeforeLeaving);
}

// A resumable upload carries one file, so that of a declaration goes ahead and is named by its id.
async function attach(file, signal) {
  const body = new FormData();
  body.set("file", file);
  const headers = headersOf(form);
  const response = await fetch(form.dataset.attach, { method: "POST", body, headers, signal }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  signal.throwIfAborted();
  if (response?.redirected) throw new Error(uploadWords.signedOut);
  if (!answer && !(await isReadable(file))) throw new Error(changedText(file));
  if (!answer?.id) throw new Error(answer?.detail ?? filled(uploadWords.notSent, { name: file.name }));
  return answer.id;
}

async function declarations(signal) {
  const declared = {};
  for (const field of form.querySelectorAll("[name^='declare.']")) {
    if (field.type === "file") declared[field.name] = field.files.length ? await attach(field.files[0], signal) : "";
    else if (field.type === "checkbox") declared[field.name] = field.checked ? "yes" : field.required ? "" : "no";
    else declared[field.name] = field.value;
  }
  return declared;
}

async function send(data) {
  const metadata = { phase: form.dataset.phase, check_only: String(data.has("check_only")) };
  for (const name of ["system_name", "description"]) metadata[name] = data.get(name);
  const signal = cancelledBy(cancel);
  setBusy(true);
  try {
    Object.assign(metadata, await declarations(signal));
    const response = await sendResumably(form.dataset.endpoint, input, metadata, showProgress, signal);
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
window.addEventListener("pageshow", showChoice); // After Back, the browser puts the earlier file in again, without an event.
document.addEventListener("htmx:afterSettle", offerButtons);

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
  if (input.disabled) return;
  if (files.length > 1 || items[0]?.webkitGetAsEntry()?.isDirectory) {
    report(uploadWords.oneFile);
    return;
  }
  input.files = files;
  input.dispatchEvent(new Event("change"));
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  report(input.files.length ? "" : uploadWords.noFile);
  if (input.files.length) send(new FormData(form, event.submitter));
});
