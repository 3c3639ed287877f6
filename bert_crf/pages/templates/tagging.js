// Sends the text a few lines at a time, and shows the HTML that the server makes of them.
// Editing or submitting ends the run before it, so a result always belongs to the text above it.
const BATCH_CHARACTERS = 3000;
const MAX_CHARACTERS = 2_000_000;
const MAX_LINES = 100_000;

const form = document.querySelector("form");
const results = document.querySelector("main");
const progress = form.querySelector("progress");
const timer = form.querySelector("[role=timer]");
const { text, key, cancel, status } = form.elements;
const maxLineLength = Number(form.dataset.maxLineLength);

let run = null; // the tagging in progress

const number = (count) => count.toLocaleString("en");

function say(message, { failed = false } = {}) {
  status.value = message;
  status.classList.toggle("failed", failed);
}

function refuseTooMuch(lines) {
  if (text.value.length > MAX_CHARACTERS || lines.length > MAX_LINES) {
    const limit = `${number(MAX_CHARACTERS)} characters in ${number(MAX_LINES)} lines`;
    throw new Error(`This page takes at most ${limit}. For more, use bert-crf predict.`);
  }
  const index = lines.findIndex((line) => [...line].length > maxLineLength);
  if (index >= 0) {
    const limit = `A line may have at most ${number(maxLineLength)} characters.`;
    throw new Error(`Line ${number(index + 1)} is too long. ${limit}`);
  }
}

function* batchesOf(lines) {
  let batch = [];
  let size = 0;
  for (const line of lines) {
    if (batch.length > 0 && size + line.length > BATCH_CHARACTERS) {
      yield batch;
      batch = [];
      size = 0;
    }
    batch.push(line);
    size += line.length + 1; // so that empty lines count
  }
  yield batch;
}

function askForKey(given) {
  key.hidden = false;
  key.focus();
  key.select();
  return new Error(given ? "That API key is wrong." : "Enter this server's API key.");
}

async function tagBatch(texts, signal) {
  const given = key.value.trim();
  const headers = { "Content-Type": "application/json" };
  // No key has other characters, and a header cannot carry them.
  if (/^[!-~]+$/.test(given)) headers.Authorization = `Bearer ${given}`;
  const request = { method: "POST", headers, signal, body: JSON.stringify({ texts }) };
  const response = await fetch("highlight", request).catch(() => null);
  const answer = await response?.json().catch(() => null);
  signal.throwIfAborted();
  if (!response) throw new Error("The server did not answer. Is it running?");
  if (response.status === 401) throw askForKey(given);
  if (response.ok && answer) return answer;
  throw new Error(answer?.detail ?? `No result came back (HTTP status ${response.status}).`);
}

function addResult(html) {
  const block = document.createElement("div");
  block.innerHTML = html; // the server has escaped the text
  results.append(block);
  results.hidden = false;
}

function begin(lineCount) {
  const started = Date.now();
  const tick = () => (timer.textContent = `${Math.round((Date.now() - started) / 1000)} s`);
  run = { controller: new AbortController(), clock: setInterval(tick, 1000), lineCount, done: 0 };
  progress.removeAttribute("value");
  progress.hidden = cancel.hidden = false;
  say("Tagging…");
}

// Ends the run, if there is one, and says how much of the text the results cover.
function end(message, options) {
  if (run) {
    if (run.done > 0 && run.done < run.lineCount) {
      message += ` Only the first ${number(run.done)} of ${number(run.lineCount)} lines are tagged.`;
    }
    run.controller.abort();
    clearInterval(run.clock);
    run = null;
  }
  if (document.activeElement === cancel) text.focus();
  progress.hidden = cancel.hidden = true;
  timer.textContent = "";
  say(message, options);
}

function clear() {
  end("");
  say("");
  results.replaceChildren();
  results.hidden = true;
}

async function tagText() {
  clear();
  const lines = text.value.split("\n");
  begin(lines.length);
  const { signal } = run.controller;
  let entityCount = 0;
  try {
    refuseTooMuch(lines);
    for (const batch of batchesOf(lines)) {
      const answer = await tagBatch(batch, signal);
      addResult(answer.html);
      entityCount += answer.entities;
      run.done += batch.length;
      progress.value = run.done / lines.length;
      say(`Tagging… ${number(run.done)} of ${number(lines.length)} lines`);
    }
    end(`${number(entityCount)} ${entityCount === 1 ? "entity" : "entities"}`);
  } catch (error) {
    if (!signal.aborted) end(error.message, { failed: true });
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  tagText();
});
text.addEventListener("input", clear);
cancel.addEventListener("click", () => end("Cancelled."));
document.addEventListener("keydown", (event) => {
  if (event.isComposing) return; // an input method has its own use for these keys
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  if (event.key === "Escape" && run) end("Cancelled.");
});
