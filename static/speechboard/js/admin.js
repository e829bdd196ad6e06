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
