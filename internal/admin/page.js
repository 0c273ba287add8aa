"use strict";

const refreshEvery = 2000;
const holdAfterPointing = 3000;
const requestTimeout = 10000;
const noticeLasts = 8000;

// fetch refuses a URL that has a password in it, as the page's own may.
const here = location.origin + location.pathname;

let pointedAt = -Infinity;
let pressing = false;
let noticeTimer;

function show(id, tone, text) {
  const element = document.getElementById(id);
  element.className = tone;
  element.textContent = text;
}

function notify(tone, text) {
  show("notice", tone, text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(show, noticeLasts, "notice", "", "");
}

// inUse reports whether a refresh would drop a selection, or move a row that is about to be clicked.
function inUse() {
  return pressing || !getSelection().isCollapsed || performance.now() - pointedAt < holdAfterPointing ||
    document.querySelector("button:enabled:is(:hover, :focus-visible)") !== null;
}

async function refresh() {
  const response = await fetch(here, { signal: AbortSignal.timeout(requestTimeout) });
  if (!response.ok) {
    throw new Error(`HTTP ${response.status}`);
  }
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (inUse()) {
    show("state", "paused", "Paused while you point or select");
    return;
  }
  document.querySelector("main").replaceWith(fresh.querySelector("main"));
  show("state", "completed", "Live");
}

async function keepFresh() {
  if (!document.hidden) {
    await refresh().catch((error) => show("state", "failed", `Out of date: ${error.message}`));
  }
  setTimeout(keepFresh, refreshEvery);
}

async function cancel(form) {
  const response = await fetch(new URL(form.getAttribute("action"), here), { method: "POST", signal: AbortSignal.timeout(requestTimeout) });
  const { id, status, error } = await response.json();
  if (error) {
    throw new Error(error.message);
  }
  if (status === "cancelled") {
    notify("completed", `Cancelled ${id}.`);
  } else {
    notify("completed", `${id} had ended as ${status}. Its later calls are now refused.`);
  }
}

addEventListener("submit", (event) => {
  event.preventDefault();
  const button = event.target.querySelector("button");
  button.disabled = true;
  cancel(event.target).catch((error) => {
    button.disabled = false;
    notify("failed", `The cancel failed: ${error.message}`);
  });
});

for (const type of ["pointermove", "pointerdown", "pointerup", "pointercancel"]) {
  addEventListener(type, (event) => {
    pressing = (event.buttons & 1) !== 0;
    if (event.target.closest?.("table.live")) {
      pointedAt = performance.now();
    }
  });
}

show("state", "completed", "Live");
setTimeout(keepFresh, refreshEvery);
