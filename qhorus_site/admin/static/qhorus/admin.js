// Small comforts. Every page works without them.
"use strict";

const REFRESH_MS = 5000;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// The front page keeps itself fresh, and says so when it cannot.
async function refresh() {
  const freshness = document.getElementById("freshness");
  if (!document.hidden) {
    try {
      const response = await fetch(location.href, { signal: AbortSignal.timeout(2 * REFRESH_MS) });
      if (response.redirected) return location.reload();
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
      if (!response.ok) throw new Error(response.statusText);
      for (const id of ["live", "menu"]) {
        const old = document.getElementById(id);
        if (!old.querySelector(":focus-visible, details[open]")) old.replaceWith(fresh.getElementById(id));
      }
      freshness.textContent = `Updated at ${new Date().toLocaleTimeString()}`;
      freshness.className = "quiet";
    } catch {
      freshness.textContent = "The server does not answer, so these figures are old.";
      freshness.className = "error";
    }
  }
  setTimeout(refresh, REFRESH_MS);
}
if (document.getElementById("live")) setTimeout(refresh, REFRESH_MS);

// On a phone a row is a card, so each cell needs its column's name.
const headings = all(".rows thead th").map((th) => th.textContent.trim());
for (const row of all(".rows tbody tr")) {
  [...row.cells].forEach((cell, column) => (cell.dataset.label = headings[column]));
}

document.addEventListener("change", ({ target }) => {
  if (target.matches(".filters select")) target.form.requestSubmit();
  if (target.matches("[data-tick-all]")) all("[name=tick]").forEach((box) => (box.checked = target.checked));
  countTicks();
});

function countTicks() {
  const ticked = all("[name=tick]:checked").length;
  for (const scope of all("[data-ticked]")) scope.textContent = ticked ? `${ticked} ticked` : scope.dataset.ticked;
}

document.addEventListener("click", async ({ target }) => {
  for (const menu of all(".drop[open]")) if (!menu.contains(target)) menu.open = false;
  if (target.dataset.fill) target.closest(".field").querySelector("input").value = target.dataset.fill;
  if (target.dataset.copy) {
    const source = document.getElementById(target.dataset.copy);
    getSelection().selectAllChildren(source);
    await navigator.clipboard.writeText(source.textContent);
    target.textContent = "Copied";
  }
});

// Reloading a new key's page would issue another.
const afterKey = document.getElementById("after-key");
if (afterKey) history.replaceState(null, "", afterKey.href);

// A second click must not carry out an act twice.
document.addEventListener("submit", (event) => {
  if (event.target.ariaBusy) event.preventDefault();
  else if (event.target.matches(".act")) event.target.ariaBusy = "true";
});

addEventListener("pageshow", () => {
  all(".act").forEach((form) => (form.ariaBusy = null));
  countTicks();
});
