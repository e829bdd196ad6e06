"use strict";

const fileWords = document.currentScript.dataset;

// This is the rule of the scoring library's `format_size`.
function size(bytes) {
  for (const [step, unit] of ["B", "KiB", "MiB", "GiB", "TiB"].entries()) {
    const rounded = Math.round((bytes / 1024 ** step) * 10) / 10;
    if (rounded < 1024 || unit === "TiB") return `${rounded} ${unit}`;
  }
}

// A browser will not read a file that was saved again after it was chosen, and reports that as a network error.
function isReadable(file) {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve(!reader.error);
    reader.readAsArrayBuffer(file.size ? file.slice(0, 1) : file);
  });
}

function changedText(file) {
  return fileWords.changed.replace("{name}", () => file.name);
}

// Choosing the same file again counts as a choice only once the control is empty.
function forgetChoice(input) {
  input.value = "";
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

function askAgain(input) {
  const errors = Object.assign(document.createElement("ul"), { className: "errorlist changed-file", role: "alert" });
  errors.append(Object.assign(document.createElement("li"), { textContent: changedText(input.files[0]) }));
  forgetChoice(input);
  (input.closest(".drop, label") ?? input).after(errors);
  input.addEventListener("change", () => errors.remove(), { once: true });
  input.focus();
}

// Every form's files are tried first, since the browser's error page would cost what was typed.
let filesWereTried = false;
document.addEventListener(
  "submit",
  async (event) => {
    const inputs = [...event.target.querySelectorAll("input[type=file]:enabled")].filter((input) => input.files.length);
    if (filesWereTried || !inputs.length) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    const readable = await Promise.all(inputs.map((input) => isReadable(input.files[0])));
    inputs.filter((_, place) => !readable[place]).forEach(askAgain);
    if (readable.includes(false)) return;
    filesWereTried = true;
    event.target.requestSubmit(event.submitter);
    filesWereTried = false;
  },
  { capture: true },
);
