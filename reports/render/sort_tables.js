// Clicking a heading sorts by its column; a second click reverses. Unknown values stay last.
const compareText = new Intl.Collator(undefined, { numeric: true }).compare;

/** @param {HTMLTableCellElement} heading */
function sortByColumn(heading) {
  const isText = heading.classList.contains("text");
  const previousOrder = heading.getAttribute("aria-sort");
  const isAscending = previousOrder ? previousOrder === "descending" : isText;
  const table = /** @type {HTMLTableElement} */ (heading.closest("table"));
  const body = table.tBodies[0];
  /** @type {(a: HTMLElement, b: HTMLElement) => number} */
  const compareCells = (a, b) =>
    isText
      ? compareText(a.textContent, b.textContent)
      : Number(a.dataset.value) - Number(b.dataset.value);
  const cells = Array.from(body.rows, (row) => row.cells[heading.cellIndex]);
  const knownCells = cells.filter((cell) => !cell.classList.contains("unknown"));
  const unknownCells = cells.filter((cell) => cell.classList.contains("unknown"));

  knownCells.sort((a, b) => (isAscending ? compareCells(a, b) : compareCells(b, a)));
  for (const cell of [...knownCells, ...unknownCells])
    body.append(/** @type {Node} */ (cell.parentNode));
  for (const other of table.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
}

for (const heading of document.querySelectorAll("th"))
  heading.querySelector("button")?.addEventListener("click", () => sortByColumn(heading));
