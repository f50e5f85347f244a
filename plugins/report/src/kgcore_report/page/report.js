const collator = new Intl.Collator(undefined, { numeric: true });

// Blank numbers come last whichever way the column is sorted.
function compare(a, b, direction) {
  if (!a.classList.contains("number") || !b.classList.contains("number")) {
    return direction * collator.compare(a.textContent, b.textContent);
  }
  const [x, y] = [a, b].map((cell) => Number(cell.dataset.order?.replace("inf", "Infinity")));
  return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : direction * (x - y);
}

for (const block of document.querySelectorAll(".table")) {
  const body = block.querySelector("tbody");
  const rows = [...body.rows];
  const headings = [...block.querySelectorAll("th")];
  headings.forEach((heading, column) => {
    heading.classList.toggle("number", rows[0]?.cells[column].classList.contains("number") ?? false);
    heading.querySelector("button")?.addEventListener("click", () => {
      const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      body.append(...[...rows].sort((a, b) => compare(a.cells[column], b.cells[column], direction)));
    });
  });
  block.querySelector("input")?.addEventListener("input", ({ target }) => {
    const words = target.value.toLowerCase().replaceAll("<=", "≤").split(/\s+/);
    for (const row of rows) {
      const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
    block.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows`;
  });
}

for (const figure of document.querySelectorAll("figure")) {
  figure.querySelector(".save").addEventListener("click", () => {
    const svg = new XMLSerializer().serializeToString(figure.querySelector("svg"));
    const href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
    Object.assign(document.createElement("a"), { href, download: `${figure.dataset.name}.svg` }).click();
  });
}
