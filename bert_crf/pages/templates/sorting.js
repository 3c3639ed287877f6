// Sorts the table of scores by the heading that is pressed. A second press reverses the order.
const table = document.querySelector("table.sortable");
const headings = [...table.tHead.rows[0].cells];
const body = table.tBodies[0];
const rowsByName = [...body.rows];

function sortBy(heading) {
  const column = heading.cellIndex;
  const rows = [...rowsByName];
  if (column > 0) {
    const value = (row) => Number(row.cells[column].textContent);
    rows.sort((one, other) => value(one) - value(other));
  }
  const isDescending = heading.getAttribute("aria-sort") === "ascending";
  if (isDescending) rows.reverse();
  body.append(...rows);
  for (const other of headings) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
}

for (const heading of headings) heading.addEventListener("click", () => sortBy(heading));
