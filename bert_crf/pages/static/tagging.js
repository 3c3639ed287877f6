// Text reaches the page only as text nodes, never as HTML.
const form = document.querySelector("form");
const results = document.querySelector("main");
const { text, key, tag, status } = form.elements;
const hues = new Map();

function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

function marked({ text, label, score }) {
  // The golden angle keeps successive hues far apart.
  if (!hues.has(label)) hues.set(label, 250 + 137.5 * hues.size);
  const mark = element("mark", text, element("small", `${label} ${score.toFixed(2)}`));
  mark.style.setProperty("--hue", hues.get(label));
  return mark;
}

function highlighted({ text, entities }) {
  const characters = [...text]; // offsets count code points, and a string's indices do not
  const line = element("p");
  line.className = "text";
  let done = 0;
  for (const entity of entities) {
    line.append(characters.slice(done, entity.start).join(""), marked(entity));
    done = entity.end;
  }
  line.append(characters.slice(done).join(""));
  return line;
}

async function predict(texts) {
  const headers = { "Content-Type": "application/json" };
  if (key.value) headers.Authorization = `Bearer ${key.value.trim()}`;
  const request = { method: "POST", headers, body: JSON.stringify({ texts }) };
  const response = await fetch("predict/batch", request).catch(() => {
    throw new Error("The server did not answer. Is it running?");
  });
  if (response.ok) return response.json();
  if (response.status === 401) {
    key.hidden = false;
    key.focus();
    throw new Error("Enter this server's API key.");
  }
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `${response.status} ${response.statusText}`);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  tag.disabled = results.hidden = true;
  status.className = "";
  status.value = "Tagging…";
  try {
    const lines = await predict(text.value.split("\n"));
    results.replaceChildren(...lines.map(highlighted));
    results.hidden = false;
    const count = results.querySelectorAll("mark").length;
    status.value = `${count} ${count === 1 ? "entity" : "entities"}`;
  } catch (error) {
    status.className = "failed";
    status.value = error.message;
  }
  tag.disabled = false;
});

text.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) tag.click();
});
