for (const table of document.querySelectorAll("table.sortable")) {
  const heads = [...table.tHead.rows[0].cells], body = table.tBodies[0];
  heads.forEach((head, column) => head.addEventListener("click", () => {
    const sign = head.ariaSort === "descending" ? 1 : -1;
    const value = row => row.cells[column].dataset.value ?? row.cells[column].textContent;
    const compare = (a, b) => isNaN(a - b) ? a.localeCompare(b, "en", { numeric: true }) : a - b;
    const order = (a, b) => (a === "") - (b === "") || sign * compare(a, b);  // empty cells come last
    heads.forEach(other => other.ariaSort = null);
    head.ariaSort = sign > 0 ? "ascending" : "descending";
    body.append(...[...body.rows].sort((a, b) => order(value(a), value(b))));
  }));
}
