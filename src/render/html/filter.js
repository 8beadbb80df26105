// Searches and filters the list of changes. It only hides rows, so the page is whole without it.
"use strict";
const controls = document.getElementById("controls");
if (controls) {
  const search = document.getElementById("search");
  const count = document.getElementById("count");
  const choices = [...controls.querySelectorAll("select")];
  const batches = [...document.getElementById("rows").children];
  const texts = new Map();

  const textOf = (row) => {
    if (!texts.has(row)) texts.set(row, row.textContent.toLowerCase());
    return texts.get(row);
  };

  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = choices.filter((choice) => choice.value);
    let shown = 0;
    let all = 0;
    for (const batch of batches) {
      let shownInBatch = 0;
      for (const row of batch.children) {
        const fits =
          chosen.every((choice) => row.dataset[choice.name] === choice.value) &&
          words.every((word) => textOf(row).includes(word));
        if (row.hidden === fits) row.hidden = !fits;
        if (fits) shownInBatch += 1;
      }
      batch.hidden = shownInBatch === 0;
      shown += shownInBatch;
      all += batch.children.length;
    }
    count.textContent = `${shown} of ${all} shown`;
  };

  controls.addEventListener("input", filter);
  controls.addEventListener("change", filter);
  controls.hidden = false;
  filter();
}
