"use strict";

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const field = document.getElementById(button.dataset.copy);
  field.select();
  // The clipboard API exists only on HTTPS and on localhost.
  if (navigator.clipboard) await navigator.clipboard.writeText(field.value);
  else document.execCommand("copy");
  button.textContent = button.dataset.copied;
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
    .catch(() => {}); // The reader's own clock will do.
}
const language = document.documentElement.lang;
const localTime = new Intl.DateTimeFormat(language === "en" ? "en-GB" : language, { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });

function timeLeft(words, left) {
  if (left <= 0) return words.passed;
  const [days, hours, minutes, seconds] = [left / 86400, (left / 3600) % 24, (left / 60) % 60, left % 60].map(Math.floor);
  const text = days ? words.days : hours ? words.hours : words.minutes;
  return text.replace(/\{(\w+)\}/g, (_, unit) => ({ days, hours, minutes, seconds })[unit]);
}

function showDeadlines() {
  for (const element of document.querySelectorAll("[data-deadline]")) {
    const moment = new Date(element.dataset.deadline);
    const local = element.querySelector("[data-local]");
    const countdown = element.querySelector("[data-countdown]");
    // A reader in the challenge's zone has their own time already.
    if (-moment.getTimezoneOffset() !== Number(element.dataset.offset)) local.textContent = ` · ${local.dataset.local.replace("{time}", localTime.format(moment))}`;
    countdown.textContent = timeLeft(countdown.dataset, (moment - Date.now() - skew) / 1000);
  }
}

showDeadlines();
setInterval(showDeadlines, 1000);

// The reader's own row stops below a board's headings, whose height depends on their words.
for (const board of document.querySelectorAll(".scroll.board")) {
  const headings = board.querySelector("thead");
  new ResizeObserver(() => board.style.setProperty("--heading", `${headings.offsetHeight}px`)).observe(headings);
}
