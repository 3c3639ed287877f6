// Filters the rows, and shows them a page at a time. The choices live in the address, so that
// Back, a reload and a link all show the same rows, at the same heights.
const PAGE_SIZE = 200;
const FILTERS = ["kind", "type", "taken_for", "words"];

const list = document.querySelector(".list");
const form = list.querySelector("form");
const pager = list.querySelector("nav");
const { previous, next } = pager.children;
const fields = form.elements;
const [itemNouns, rowNouns] = JSON.parse(form.dataset.nouns);

const rows = [...list.querySelectorAll("article")].map(readRow);

function readRow(element) {
  const items = JSON.parse(element.dataset.items);
  const parts = [element.querySelector("header"), element.querySelector(".text")];
  return {
    element,
    items: items.map(([kind, type, takenFor]) => ({ kind, type, takenFor })),
    text: parts.map((part) => part.textContent).join("\n").toLowerCase(),
  };
}

function addOptions(menu, key, prefix) {
  const values = new Set(rows.flatMap((row) => row.items.map((item) => item[key])));
  values.delete("");
  for (const value of [...values].sort()) menu.add(new Option(prefix + value, value));
}

function isChosen(item) {
  const allows = (menu, value) => menu.value === "" || menu.value === value;
  return (
    allows(fields.kind, item.kind) &&
    allows(fields.type, item.type) &&
    allows(fields.taken_for, item.takenFor)
  );
}

function counted(count, [singular, plural]) {
  return `${count.toLocaleString("en")} ${count === 1 ? singular : plural}`;
}

// Hides the rows that do not match, and returns the others.
function filterRows() {
  const phrase = fields.words.value.toLowerCase();
  const needsItem = fields.kind.value || fields.type.value || fields.taken_for.value;
  const matching = [];
  let itemCount = 0;
  for (const row of rows) {
    const chosen = row.items.filter(isChosen).length;
    const matches = (chosen > 0 || !needsItem) && row.text.includes(phrase);
    row.element.hidden = !matches;
    if (matches) {
      matching.push(row);
      itemCount += chosen;
    }
  }
  fields.shown.value = `${counted(itemCount, itemNouns)} in ${counted(matching.length, rowNouns)}`;
  return matching;
}

function show(wantedPage) {
  const matching = filterRows();
  const pageCount = Math.max(1, Math.ceil(matching.length / PAGE_SIZE));
  const page = wantedPage >= 1 ? Math.min(wantedPage, pageCount) : 1;
  matching.forEach((row, index) => {
    row.element.classList.toggle("on-page", Math.floor(index / PAGE_SIZE) + 1 === page);
  });
  fields.page.replaceChildren();
  for (let number = 1; number <= pageCount; number++) {
    fields.page.add(new Option(`Page ${number} of ${pageCount}`, number));
  }
  fields.page.value = page;
  fields.page.hidden = pager.hidden = pageCount === 1;
  previous.disabled = page === 1;
  next.disabled = page === pageCount;
}

function showAddress() {
  const choices = new URLSearchParams(location.hash.slice(1));
  for (const name of FILTERS) fields[name].value = choices.get(name) ?? "";
  show(parseInt(choices.get("page")));
}

function addressOf(page) {
  const choices = new URLSearchParams();
  for (const name of FILTERS) {
    if (fields[name].value) choices.set(name, fields[name].value);
  }
  choices.set("page", page);
  return `#${choices}`;
}

function goTo(address) {
  history.pushState(null, "", address);
  showAddress();
  list.focus({ preventScroll: true });
  list.scrollIntoView();
}

form.addEventListener("input", (event) => {
  const page = event.target === fields.page ? Number(fields.page.value) : 1;
  show(page);
  history.replaceState(null, "", addressOf(page));
});
form.addEventListener("submit", (event) => event.preventDefault());
previous.addEventListener("click", () => goTo(addressOf(Number(fields.page.value) - 1)));
next.addEventListener("click", () => goTo(addressOf(Number(fields.page.value) + 1)));
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  goTo(link.hash);
});
window.addEventListener("popstate", showAddress);

addOptions(fields.type, "type", "");
addOptions(fields.taken_for, "takenFor", "Taken for ");
showAddress();
list.classList.add("ready");
