// A click on a heading sorts by that column: figures largest first, names from A.
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const cell = (row) => row.cells[heading.cellIndex];
    const rows = [...body.rows];
    const numeric = rows.length > 0 && "key" in cell(rows[0]).dataset;
    const before = heading.getAttribute("aria-sort");
    const descending = before ? before === "ascending" : numeric;
    const order = numeric
      ? (a, b) => cell(a).dataset.key - cell(b).dataset.key
      : (a, b) => cell(a).title.localeCompare(cell(b).title, undefined, { numeric: true });
    rows.sort((a, b) => (descending ? order(b, a) : order(a, b)));
    rows.forEach((row) => body.append(row));
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  });
}

document.getElementById("filter").addEventListener("input", (event) => {
  const wanted = event.target.value.toLowerCase();
  for (const row of document.getElementById("layers").tBodies[0].rows) {
    const names = [...row.querySelectorAll(".name")];
    row.hidden = !names.some((cell) => cell.title.toLowerCase().includes(wanted));
  }
});
