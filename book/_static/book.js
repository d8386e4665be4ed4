// What the book adds to its theme in the browser.

// Paper is light, and has no folds to open.
const PRINTED_FOLDS = "details.sd-dropdown, .tag_hide-cell details";
addEventListener("beforeprint", () => {
  const settings = document.documentElement.dataset;
  const theme = settings.theme;
  const closed = [...document.querySelectorAll(PRINTED_FOLDS)].filter((fold) => !fold.open);
  const restore = () => {
    settings.theme = theme;
    closed.forEach((fold) => (fold.open = false));
  };
  settings.theme = "light";
  closed.forEach((fold) => (fold.open = true));
  addEventListener("afterprint", restore, { once: true });
});

// A browser prints at once, and would leave blank a symbol whose font only a folded proof needs.
addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  document.fonts.forEach((font) => font.family.startsWith("MJX") && font.load());
});

// The rest of a line of code that wraps hangs under its start.
function keepIndentation(code) {
  const indents = code.textContent.split("\n").map((line) => line.search(/\S/));
  code.innerHTML = code.innerHTML
    .split("\n")
    .map((line, i) =>
      indents[i] < 0 ? line : `<span class="code-line" style="--indent: ${indents[i]}ch">${line}</span>`,
    )
    .join("\n");
}

// A browser would break the line between a formula and the mark after it.
function keepPunctuation(formula) {
  const text = formula.nextSibling;
  const marks = text?.nodeType === Node.TEXT_NODE && text.data.match(/^[.,;:?)”’]+/);
  if (!marks) return;
  text.deleteData(0, marks[0].length);
  formula.append(marks[0]);
}

// A table with no room for its columns becomes a list of rows, each cell under its heading.
function stackIfTooWide(table) {
  table.classList.remove("stacked");
  if (table.offsetWidth <= table.parentElement.clientWidth + 1) return;
  const headings = [...table.querySelectorAll("thead th")].map((cell) => cell.textContent.trim());
  table.querySelectorAll("td").forEach((cell) => (cell.dataset.heading = headings[cell.cellIndex]));
  table.classList.add("stacked");
}

// From disk, a browser shows a notebook as text. A script may still be loaded, and can save it.
function saveNotebook(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

addEventListener("click", (event) => {
  const link = event.target.closest("a");
  link?.closest("dialog")?.close(); // the drawer of contents on a phone
  if (link?.matches(".btn-download-source-button[href$='.ipynb']")) {
    event.preventDefault();
    document.head.append(Object.assign(document.createElement("script"), { src: `${link.href}.js` }));
  }
});

addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("article .highlight pre").forEach(keepIndentation);
  document.querySelectorAll("article span.math").forEach(keepPunctuation);
  const fitTables = () => document.querySelectorAll("article table.table").forEach(stackIfTooWide);
  fitTables();
  addEventListener("resize", fitTables);
});
