"use strict";

// A poll fetches a whole page for one part of it. If another page answers, the part stays as it is, under a notice.
const pollWords = document.currentScript.dataset;
let pollsHaveStopped = false;

function stopPolls(reason, action) {
  if (pollsHaveStopped) return;
  pollsHaveStopped = true;
  const notice = Object.assign(document.createElement("p"), { id: "stopped", className: "notice warning", role: "alert" });
  const link = Object.assign(document.createElement("a"), { href: location.pathname + location.search, textContent: action });
  notice.append(reason, " ", link);
  (document.getElementById("content") ?? document.getElementById("main")).prepend(notice);
}

function lacksPart(poller, page) {
  const part = poller.getAttribute("hx-select");
  return part && !new DOMParser().parseFromString(page, "text/html").querySelector(part);
}

document.addEventListener("htmx:beforeRequest", (event) => pollsHaveStopped && event.preventDefault());

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { xhr, requestConfig } = detail;
  const answered = new URL(xhr.responseURL).pathname;
  const wasLedAway = answered !== new URL(requestConfig.path, location).pathname;
  if (wasLedAway && answered.endsWith("/login/")) {
    stopPolls(pollWords.signedOut, pollWords.signIn);
  } else if (wasLedAway || [403, 404].includes(xhr.status) || (xhr.status === 200 && lacksPart(requestConfig.elt, xhr.response))) {
    stopPolls(pollWords.outdated, pollWords.reload);
  }
  if (pollsHaveStopped) detail.shouldSwap = false;
});
