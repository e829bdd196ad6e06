"use strict";

const setUpWords = document.currentScript.dataset;
const setUp = document.querySelector("form.set-up");
const datesOf = (phase) => [...phase.querySelectorAll(".moment input:not([type=hidden])")];

for (const day of setUp.querySelectorAll("input[type=date]")) {
  const clock = day.nextElementSibling;
  day.addEventListener("change", () => (clock.value = day.value && (clock.value || clock.dataset.usual)));
}

for (const button of setUp.querySelectorAll("[data-copy-dates]")) {
  const phase = button.closest(".phase");
  const others = [...setUp.querySelectorAll(".phase")].filter((each) => each !== phase && each.dataset.slug === phase.dataset.slug);
  button.hidden = !others.length;
  button.addEventListener("click", () => {
    const values = datesOf(phase).map((input) => input.value);
    for (const other of others) datesOf(other).forEach((input, place) => (input.value = values[place]));
    button.nextElementSibling.textContent = setUpWords.copied;
    setUp.dataset.edited = "";
  });
}

// The file's own control lies unseen over the whole zone, so the browser does the dropping.
for (const zone of setUp.querySelectorAll(".drop")) {
  const input = zone.querySelector("input[type=file]");
  const hint = zone.querySelector("label .note");
  const usual = hint.textContent;
  const show = () => {
    const [file] = input.files;
    zone.classList.toggle("filled", Boolean(file || zone.querySelector("[data-file]").value));
    hint.textContent = file ? `${file.name} · ${size(file.size)}` : usual;
  };
  zone.classList.add("scripted");
  input.addEventListener("change", show);
  window.addEventListener("pageshow", show);
}

// A link to a phase's page must not cost the dates and files that were just entered.
setUp.addEventListener("input", () => (setUp.dataset.edited = ""));
document.addEventListener("submit", (event) => event.defaultPrevented || delete setUp.dataset.edited);
window.addEventListener("beforeunload", (event) => "edited" in setUp.dataset && event.preventDefault());
