// Keeps a served page fresh, and helps the keyboard. The server draws everything.
const body = document.body;
const byId = (id) => document.getElementById(id);

function say(line, text) {
  line.hidden = !text;
  if (line.textContent !== text) line.textContent = text;
}

// Makes a node like a fresh one, and changes nothing that is so already. The focus, the selection, open details and
// scroll positions thus stay.
function morph(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) return void (node.data = fresh.data);
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  const wanted = new Set([...fresh.children].map((child) => child.id));
  const named = new Map();
  for (const child of [...node.children].filter((child) => child.id)) {
    if (wanted.has(child.id)) named.set(child.id, child);
    else child.remove();
  }
  let at = node.firstChild;
  const dropWhile = (goes) => {
    while (at && goes(at)) {
      const gone = at;
      at = at.nextSibling;
      gone.remove();
    }
  };
  for (const child of [...fresh.childNodes]) {
    const old = child.id ? named.get(child.id) : at?.nodeName === child.nodeName && !at.id && at;
    if (old && child.id) dropWhile((other) => !other.id);
    if (old && old === at) at = at.nextSibling;
    else node.insertBefore(old || child, at);
    if (old) morph(old, child);
  }
  dropWhile(() => true);
}

// The list keeps its rows, and their order, while someone points at them, tabs through them or selects in them.
function heldRows() {
  const rows = document.querySelector("#entries tbody");
  const selection = getSelection();
  const isHeld = rows?.matches(":hover") || rows?.querySelector(":focus-visible") ||
    (!selection.isCollapsed && rows?.contains(selection.anchorNode));
  return isHeld ? [...rows.children].map((row) => row.id.slice(1)).join(".") : "";
}

// Stops following a query of which nothing more can be known.
function lose(reason) {
  for (const state of document.querySelectorAll(".state.running")) {
    state.className = "state";
    state.textContent = "unknown";
  }
  byId("cancel")?.remove();
  delete body.dataset.live;
  return reason;
}

// Returns what is wrong, or "" if the page is now fresh. It returns nothing if the answer came too late to be used.
async function fetchAndShow(isLatest, hold) {
  const address = new URL(location.origin + location.pathname + location.search);
  if (hold) address.searchParams.set("hold", hold);
  const response = await fetch(address, { signal: AbortSignal.timeout(4000) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!isLatest()) return;
  if (!page.body.dataset.process) return `The server answers ${response.status} ${response.statusText}.`;
  if (page.body.dataset.process !== body.dataset.process) {
    // Its numbers now mean other queries.
    if (!byId("queries")) return lose("The server has restarted, and knows nothing more of this.");
    if (hold) return fetchAndShow(isLatest, "");
    body.dataset.process = page.body.dataset.process;
  } else if (!response.ok) {
    return lose("This has ended, and is no longer kept.");
  } else if (!hold && !isFiltering && heldRows()) {
    return;
  }
  for (const fresh of page.querySelectorAll("[data-part]")) morph(byId(fresh.id), fresh);
  body.toggleAttribute("data-live", page.body.hasAttribute("data-live"));
  showTip();
  return "";
}

let asked = 0;
let freshAt = new Date();
// A change of the search moves the rows even if the pointer rests on them.
let isFiltering = false;

async function refresh() {
  const number = ++asked;
  const isLatest = () => number === asked;
  const trouble = await fetchAndShow(isLatest, isFiltering ? "" : heldRows()).catch(() => "The server does not answer.");
  if (trouble === undefined || !isLatest()) return;
  if (!trouble) [freshAt, isFiltering] = [new Date(), false];
  body.toggleAttribute("data-stale", !!trouble);
  say(byId("offline"), trouble && `${trouble} The page is as it was at ${freshAt.toLocaleTimeString()}.`);
}

const search = byId("search");
search?.addEventListener("submit", (event) => event.preventDefault());
search?.addEventListener("input", () => {
  const chosen = new URLSearchParams([...new FormData(search)].filter(([, value]) => value));
  history.replaceState(null, "", `?${chosen}`);
  isFiltering = true;
  refresh();
});

// A mark that has the focus shows what pointing at it would.
function showTip() {
  say(byId("tip"), document.activeElement?.querySelector(":scope > title")?.textContent ?? "");
}
addEventListener("focusin", showTip);
addEventListener("focusout", () => setTimeout(showTip));

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.shiftKey && event.key !== "/") return;
  if (event.key === "/" && search && !search.contains(event.target)) {
    event.preventDefault();
    return search.elements.q.focus();
  }
  const marks = [...(event.target.closest("[data-group]")?.querySelectorAll("[tabindex]") ?? [])];
  const at = marks.indexOf(event.target);
  const to = { ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1, Home: 0, End: marks.length - 1 };
  if (at < 0 || !marks[to[event.key]]) return;
  event.preventDefault();
  marks[to[event.key]].focus();
});

addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  event.preventDefault();
  const source = byId(button.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.textContent);
  } catch {
    // Beyond localhost, only HTTPS has the clipboard.
    getSelection().selectAllChildren(source);
    if (!document.execCommand("copy")) return source.scrollIntoView({ block: "nearest" });
  }
  say(byId("tip"), `Copied: ${source.textContent}`);
  setTimeout(showTip, 2500);
});

(async () => {
  while ("live" in body.dataset) {
    await new Promise((resolve) => setTimeout(resolve, 700));
    if (!document.hidden) await refresh();
  }
})();
