// Turns a report's table of thresholds into a slider. Every figure comes written from the server.

export function explore(root) {
  for (const explorer of root.querySelectorAll(".explorer")) {
    const { names, cuts } = JSON.parse(explorer.dataset.cuts);
    const slider = explorer.querySelector("input");
    const show = () => {
      const cut = Object.fromEntries(names.map((name, place) => [name, cuts[slider.value][place]]));
      for (const figure of explorer.querySelectorAll("[data-figure]")) {
        figure.textContent = cut[figure.dataset.figure];
      }
      slider.ariaValueText = `${cut.threshold}: recall ${cut.recall}, precision ${cut.precision}`;
      explorer.querySelector(".live").hidden = false;
      explorer.querySelector(".still").hidden = true;
    };
    slider.addEventListener("input", show);
    // Safari runs no listener in a frame that may run no script. There, the table stays.
    slider.dispatchEvent(new Event("input"));
  }
}

explore(document);
