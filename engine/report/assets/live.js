// Fetches the page again while it is live, and replaces the parts that have changed.
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function replace(part, fresh) {
  const selection = getSelection();
  if (part.isEqualNode(fresh) || (!selection.isCollapsed && selection.containsNode(part, true))) return;
  const scrolled = part.querySelector(".scroll")?.scrollLeft;
  const focused = part.contains(document.activeElement) && document.activeElement.getAttribute("href");
  part.replaceWith(fresh);
  if (scrolled) fresh.querySelector(".scroll")?.scrollTo(scrolled, 0);
  if (focused) fresh.querySelector(`[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

async function refresh() {
  const response = await fetch(location.origin + location.pathname);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.querySelector("[data-part]")) throw new Error(response.statusText);
  for (const fresh of page.querySelectorAll("[data-part]")) replace(document.getElementById(fresh.id), fresh);
  document.body.toggleAttribute("data-live", page.body.hasAttribute("data-live"));
}

// A part that is replaced between press and release would swallow the click.
let pressed = false;
for (const type of ["pointerdown", "pointerup", "pointercancel", "contextmenu"]) {
  addEventListener(type, () => (pressed = type === "pointerdown"));
}

(async () => {
  while (document.body.hasAttribute("data-live")) {
    await pause(700);
    if (document.hidden || pressed) continue;
    document.getElementById("offline").hidden = await refresh().then(() => true, () => false);
  }
})();
