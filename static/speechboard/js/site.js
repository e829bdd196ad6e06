"use strict";

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const field = document.getElementById(button.dataset.copy);
  field.select();
  // The clipboard API exists only on HTTPS and on localhost.
  if (navigator.clipboard) await navigator.clipboard.writeText(field.value);
  else document.execCommand("copy");
  button.textContent = "Copied";
});

// Polled parts are replaced whole, so changes are read out from a region that stays.
document.addEventListener("htmx:afterSettle", () => {
  const status = document.querySelector("[data-announce]")?.textContent.trim();
  const region = document.getElementById("announcer");
  if (status && region && region.textContent !== status) region.textContent = status;
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !window.confirm(question)) event.preventDefault();
});

// The second click of a double click would send the form again.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] :is(button, [type=submit])")) event.preventDefault();
});

// Countdowns follow the server's clock, since that is the one that decides.
let skew = 0;
if (document.querySelector("[data-deadline]") && document.body.dataset.clock && location.protocol !== "file:") {
  fetch(document.body.dataset.clock, { method: "HEAD" })
    .then((response) => (skew = Date.parse(response.headers.get("Date")) - Date.now() || 0))
    .catch(() => {}); // the reader's own clock will do
}
const localTime = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });

function timeLeft(seconds) {
  const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  if (seconds <= 0) return "passed";
  if (days) return `in ${days} d ${hours} h`;
  return hours ? `in ${hours} h ${minutes} min` : `in ${minutes} min ${Math.floor(seconds % 60)} s`;
}

function showDeadlines() {
  for (const element of document.querySelectorAll("[data-deadline]")) {
    const moment = new Date(element.dataset.deadline);
    // A reader in UTC has their own time already.
    if (moment.getTimezoneOffset()) element.querySelector("[data-local]").textContent = ` · ${localTime.format(moment)} your time`;
    element.querySelector("[data-countdown]").textContent = timeLeft((moment - Date.now() - skew) / 1000);
  }
}

showDeadlines();
setInterval(showDeadlines, 1000);
