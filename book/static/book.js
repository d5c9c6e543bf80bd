// A table that is wider than the page scrolls in a box of its own, and says so.
addEventListener("DOMContentLoaded", () => {
  for (const table of document.querySelectorAll("main table")) {
    const hint = document.createElement("p");
    hint.className = "scroll-hint";
    hint.textContent = "Scroll sideways for more →";
    hint.hidden = true;
    const box = document.createElement("div");
    box.className = "table-box";
    table.replaceWith(hint, box);
    box.append(table);

    const observer = new ResizeObserver(() => {
      const scrolls = box.scrollWidth > box.clientWidth + 1; // widths are rounded
      hint.hidden = !scrolls;
      box.classList.toggle("scrolls", scrolls);
      box.tabIndex = scrolls ? 0 : -1; // so that the arrow keys can scroll it
    });
    observer.observe(box);
    observer.observe(table);
  }
});
