// An interactive figure is sandboxed, so it has to report its own height.
addEventListener("message", ({ source, data }) => {
  for (const frame of document.querySelectorAll("iframe.fi-explorer")) {
    if (frame.contentWindow === source && data.height > 0) {
      frame.style.height = `${data.height}px`;
    }
  }
});

// A table that is wider than the screen would hide its last columns, so it is stacked.
function fitTables() {
  for (const table of document.querySelectorAll(".bd-article :is(table.table, .fi-table table)")) {
    if (table.tHead?.rows.length !== 1) continue;
    const labels = [...table.tHead.rows[0].cells].map((cell) => cell.textContent.trim());
    for (const cell of table.querySelectorAll("td")) cell.dataset.label = labels[cell.cellIndex];
    table.classList.remove("fi-stacked");
    table.classList.toggle("fi-stacked", table.offsetWidth > table.parentNode.clientWidth + 1);
  }
}
for (const event of ["load", "resize"]) addEventListener(event, fitTables);
addEventListener("toggle", fitTables, true);
document.fonts.addEventListener("loadingdone", fitTables);

// Whatever can scroll sideways must be within reach of a keyboard.
addEventListener("DOMContentLoaded", () => {
  const wide = "pre, div.math, .fi-table, table.table, .pst-scrollable-table-container, .sig";
  const watcher = new ResizeObserver((changes) => {
    for (const { target } of changes) {
      if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
    }
  });
  for (const block of document.querySelectorAll(wide)) watcher.observe(block);
});

function setUpTheme() {
  const root = document.documentElement;
  const frames = document.querySelectorAll("iframe.fi-explorer");
  const tell = (frame) => frame.contentWindow.postMessage({ theme: root.dataset.theme }, "*");
  new MutationObserver(() => frames.forEach(tell)).observe(root, { attributeFilter: ["data-theme"] });
  addEventListener("load", () => frames.forEach(tell));

  // Paper is white, so the dark theme's pale text would not print.
  let onScreen;
  addEventListener("beforeprint", () => ([onScreen, root.dataset.theme] = [root.dataset.theme, "light"]));
  addEventListener("afterprint", () => (root.dataset.theme = onScreen));
}
addEventListener("DOMContentLoaded", setUpTheme);

// The theme puts the sidebar back where it was on the last page, wherever this one is in it.
function revealCurrentPage() {
  const sidebar = document.querySelector(".bd-sidebar-primary");
  const link = sidebar?.querySelector("li.current > a");
  if (!link) return;
  const { top, bottom } = link.getBoundingClientRect();
  const visible = Math.min(sidebar.getBoundingClientRect().bottom, innerHeight);
  if (top < 0 || bottom > visible) sidebar.scrollTop += top - visible / 3;
}
addEventListener("load", revealCurrentPage);

// On a phone the theme focuses the top of the opened sidebar, 100 ms after a click that it stops.
function focusCurrentPage() {
  document.querySelector(".bd-sidebar-primary:focus-within li.current > a")?.focus({ preventScroll: true });
  revealCurrentPage();
}
addEventListener("click", (event) => event.target.closest(".primary-toggle") && setTimeout(focusCurrentPage, 200), true);

addEventListener("click", (event) => {
  // Copying moves the focus to a text area, and then removes it. The path, because the
  // button has by now replaced the icon that was clicked.
  const copyButton = event.composedPath().find((node) => node.matches?.(".copybtn"));
  copyButton?.focus({ preventScroll: true });

  if (event.target.closest(".bd-toc-nav a")) {
    document.getElementById("pst-secondary-sidebar-checkbox").checked = false;
  }
  // From file://, a browser shows a linked notebook as JSON. It may still load a script.
  const notebook = event.target.closest('a[href$=".ipynb"][href*="_sources/"]');
  if (notebook) {
    event.preventDefault();
    document.head.append(Object.assign(document.createElement("script"), { src: `${notebook.href}.js` }));
  }
});

function saveNotebook(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
