"use strict";

const setUpWords = document.currentScript.dataset;
const setUp = document.querySelector("form.set-up");
const datesOf = (phase) => [...phase.querySelectorAll(".moment input:not([type=hidden])")];

for (const day of setUp.querySelectorAll("input[type=date]")) {
  const clock = day.nextElementSibling;
  // A date is also empty for a moment while it is typed, so its time goes only when it is left empty.
  day.addEventListener("change", () => day.value && (clock.value ||= clock.dataset.usual));
  day.addEventListener("blur", () => day.value || day.validity.badInput || (clock.value = ""));
}

for (const button of setUp.querySelectorAll("[data-copy-dates]")) {
  const phase = button.closest(".phase");
  const others = [...setUp.querySelectorAll(".phase")].filter((each) => each !== phase && each.dataset.slug === phase.dataset.slug);
  button.hidden = !others.length;
  button.addEventListener("click", () => {
    const values = datesOf(phase).map((input) => input.value);
    for (const other of others) datesOf(other).forEach((input, place) => (input.value = values[place]));
    for (const each of [phase, ...others]) each.dataset.copied = "";
    button.nextElementSibling.textContent = setUpWords.copied;
    setUp.dataset.edited = "";
  });
}

// A date that was not edited keeps its instant under a new zone. Copies look alike, so all of them count as edited.
setUp.addEventListener("submit", () => {
  const zone = setUp.elements["challenge-time_zone"];
  if (zone.value === setUp.elements.shown_zone.value) return;
  for (const input of [...setUp.querySelectorAll(".phase[data-copied]")].flatMap(datesOf)) {
    const firstShown = setUp.elements[`initial-${input.name}`];
    if (firstShown && input.value === firstShown.value) firstShown.value = "";
  }
});

// The file's own control lies unseen over the whole zone, so the browser does the dropping.
for (const zone of setUp.querySelectorAll(".drop")) {
  const input = zone.querySelector("input[type=file]");
  const hint = zone.querySelector("label .note");
  const show = () => {
    const [file] = input.files;
    const isFilled = zone.classList.toggle("filled", Boolean(file || zone.querySelector("[data-file]").value));
    if (file) hint.textContent = `${file.name} · ${size(file.size)}`;
    else if (!isFilled) hint.textContent = setUpWords.drop;
  };
  zone.classList.add("scripted");
  input.addEventListener("change", show);
  window.addEventListener("pageshow", show);
}

// A link to a phase's page must not cost the dates and files that were just entered.
setUp.addEventListener("input", () => (setUp.dataset.edited = ""));
document.addEventListener("submit", (event) => event.defaultPrevented || delete setUp.dataset.edited);
window.addEventListener("beforeunload", (event) => "edited" in setUp.dataset && event.preventDefault());
