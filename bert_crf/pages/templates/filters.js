const form = document.querySelector("form");
const { kind, type, words, shown } = form.elements;

// The labels sit inside the text, and must not break up a phrase that is searched for.
const withoutLabels = (line) =>
  [...line.childNodes].map((node) => (node.firstChild ?? node).textContent).join("");

const rows = [...document.querySelectorAll("article")].map((element) => ({
  element,
  mistakes: JSON.parse(element.dataset.mistakes),
  text: withoutLabels(element.querySelector(".text")).toLowerCase(),
}));

function update() {
  const chosen = (menu, value) => !menu.value || menu.value === value;
  const phrase = words.value.toLowerCase();
  for (const { element, mistakes, text } of rows) {
    const matches = mistakes.some(([k, t]) => chosen(kind, k) && chosen(type, t));
    element.hidden = !(matches && text.includes(phrase));
  }
  shown.value = `${rows.filter((row) => !row.element.hidden).length} of ${rows.length} passages`;
}

form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
update();
