"use strict";

const halves = document.currentScript.dataset;

// Django gives no name to the two halves of a date and time, nor to the controls in a table of rows.
function nameControls() {
  for (const control of document.querySelectorAll(".datetime input, .tabular td :is(input, select, textarea)")) {
    const cell = control.closest("td");
    const caption = cell ? cell.closest("table").tHead.rows[0].cells[cell.cellIndex] : control.closest(".form-row").querySelector("label");
    const half = control.matches(".vDateField") ? halves.date : control.matches(".vTimeField") ? halves.time : "";
    control.setAttribute("aria-label", `${caption.textContent.trim()} ${half}`.trim());
  }
}

nameControls();
document.addEventListener("formset:added", nameControls);

// A task's list of ranking metrics has a group for each kind, and shows only that of the kind which is chosen.
const metricGroups = new WeakMap();

function offerOwnMetrics() {
  for (const list of document.querySelectorAll("select[name$=ranking_metric]:not([name*=__prefix__])")) {
    if (!metricGroups.has(list)) metricGroups.set(list, [...list.querySelectorAll("optgroup")]);
    const kind = list.form.elements[list.name.replace(/ranking_metric$/, "kind")].value;
    const own = metricGroups.get(list).filter((group) => group.label === kind);
    const chosen = list.value;
    list.replaceChildren(list.options[0], ...own);
    list.value = [...list.options].some((option) => option.value === chosen) ? chosen : "";
  }
}

offerOwnMetrics();
document.addEventListener("formset:added", offerOwnMetrics);
document.addEventListener("change", ({ target }) => target.name?.endsWith("kind") && offerOwnMetrics());
