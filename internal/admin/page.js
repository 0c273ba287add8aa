"use strict";

const refreshEvery = 2000;
const holdAfterTouch = 3000;
const filterAfterTyping = 150;
const requestTimeout = 10000;
const noticeLasts = 8000;

// fetch refuses a URL that has a password in it, as the page's own may.
const here = location.origin + location.pathname;
const filter = document.getElementById("filter");
const pause = document.getElementById("pause");
const main = () => document.querySelector("main");

let shownFilter = filter.value;
let paused = false;
let pressing = false;
let touching = false; // after a touch, :hover stays where the finger was
let touchedAt = -Infinity;
let refreshes = 0;
let noticeTimer, filterTimer;

function show(id, tone, text) {
  const element = document.getElementById(id);
  element.className = tone;
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

function notify(tone, text) {
  show("notice", tone, text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(show, noticeLasts, "notice", "", "");
}

// showState says whether the page is live. If it is not, a banner gives the cause.
function showState(tone, state, cause) {
  show("state", tone, state);
  show("stale", tone, cause ? `${cause}. Last updated at ${main().dataset.drawn} UTC.` : "");
}

// inUse reports whether a refresh would drop a selection, or move a row that is being read or clicked.
function inUse() {
  const selection = getSelection();
  const pointing = touching ? performance.now() - touchedAt < holdAfterTouch : document.querySelector(".list:hover");
  return pressing || pointing || (!selection.isCollapsed && selection.containsNode(main(), true)) ||
    main().querySelector(":popover-open, button:enabled:focus-visible, summary:focus-visible");
}

async function fetchMain(words) {
  const query = words ? `?${new URLSearchParams({ filter: words })}` : "";
  const response = await fetch(here + query, { signal: AbortSignal.timeout(requestTimeout) });
  if (!response.ok) {
    throw new Error(`HTTP ${response.status}`);
  }
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  if (!fresh) {
    throw new Error("another page came");
  }
  return fresh;
}

function replaceMain(fresh) {
  const opened = [...main().querySelectorAll("details[open]")].map((details) => details.dataset.provider);
  for (const details of fresh.querySelectorAll("details")) {
    details.open = opened.includes(details.dataset.provider);
  }
  main().replaceWith(fresh);
}

// refresh asks the proxy even while the page holds still, to learn if it has gone. A new filter is always shown.
async function refresh() {
  const number = ++refreshes;
  const words = filter.value;
  const fresh = await fetchMain(words).catch((error) => error);
  if (number !== refreshes) {
    return;
  }
  if (fresh instanceof Error) {
    showState("failed", "Out of date", `Out of date: the proxy does not answer (${fresh.message})`);
    return;
  }
  const held = words === shownFilter && (paused || inUse());
  if (!held) {
    replaceMain(fresh);
    shownFilter = words;
  }
  if (paused) {
    showState("paused", "Paused", "Paused");
  } else if (held) {
    showState("paused", "Held", "Held still while you point or select");
  } else {
    showState("completed", "Live");
  }
}

async function keepFresh() {
  if (!document.hidden) {
    await refresh();
  }
  setTimeout(keepFresh, refreshEvery);
}

async function cancel(action) {
  const response = await fetch(new URL(action, here), { method: "POST", signal: AbortSignal.timeout(requestTimeout) });
  const { id, status, id_generated: generated, error } = await response.json();
  if (error) {
    throw new Error(error.message);
  }
  const done = status === "cancelled" ? `Cancelled ${id}.` : `${id} had ended as ${status}.`;
  const later = generated ? "It sent no invocation id, so its caller can call again." : "Its later calls are now refused.";
  notify(generated ? "paused" : "completed", `${done} ${later}`);
}

async function copy(code) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(code.textContent);
  } else { // plain HTTP has no clipboard API, except on loopback
    getSelection().selectAllChildren(code);
    if (!document.execCommand("copy")) {
      throw new Error("the browser refused");
    }
    getSelection().empty();
  }
  notify("completed", `Copied ${code.textContent}`);
}

addEventListener("submit", (event) => {
  event.preventDefault();
  if (!event.target.popover) {
    return; // the filter's form
  }
  event.target.hidePopover();
  const action = event.target.getAttribute("action");
  const buttons = [...main().querySelectorAll("form")] // a call can be in two lists
    .filter((form) => form.getAttribute("action") === action).map((form) => form.previousElementSibling);
  buttons.forEach((button) => button.disabled = true);
  cancel(action).catch((error) => {
    buttons.forEach((button) => button.disabled = false);
    notify("failed", `The cancel failed: ${error.message}`);
  });
});

addEventListener("click", ({ target }) => {
  if (target.matches(".copy")) {
    copy(target.previousElementSibling).catch((error) => notify("failed", `The copy failed: ${error.message}`));
  }
});

for (const type of ["pointermove", "pointerdown", "pointerup", "pointercancel"]) {
  addEventListener(type, (event) => {
    pressing = (event.buttons & 1) !== 0 && main().contains(event.target);
    touching = event.pointerType === "touch";
    if (touching && event.target.closest?.(".list")) {
      touchedAt = performance.now();
    }
  });
}

filter.addEventListener("input", () => {
  clearTimeout(filterTimer);
  filterTimer = setTimeout(refresh, filterAfterTyping);
});

pause.addEventListener("click", () => {
  paused = !paused;
  pause.textContent = paused ? "Resume" : "Pause";
  refresh();
});

document.body.classList.add("scripted");
showState("completed", "Live");
setTimeout(keepFresh, refreshEvery);
