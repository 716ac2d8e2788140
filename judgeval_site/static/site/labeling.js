// The labeling screen: one key saves an answer and shows the next item, which is already loaded.

// A key pressed sooner than this after an item appears was meant for the one before.
const LOOK_MS = 250;

const screen = document.getElementById("screen");
const stage = document.getElementById("stage");
const failure = document.getElementById("failure");
const token = screen.querySelector("[name=csrfmiddlewaretoken]").value;

let current = null;
let ahead = null;
let shownAt = Infinity;
let lastSaved = null;
let unsaved = 0;
let retry = null;
let work = Promise.resolve();

async function post(wish) {
  const response = await fetch(location.pathname, {
    method: "POST",
    headers: { "X-CSRFToken": token, "Content-Type": "application/json" },
    body: JSON.stringify(wish),
    signal: AbortSignal.timeout(30000),
  });
  const reply = await response.json().catch(() => ({}));
  if (response.ok && "item" in reply) return reply;
  const cause = response.redirected ? "You are signed out. Sign in again in another tab." : `Status ${response.status}.`;
  throw Object.assign(new Error(reply.detail ?? cause), { status: response.status });
}

// Requests go one at a time. One that fails holds up the rest, and the keys, until it has been retried.
function send(makeWish, then) {
  work = work.then(async () => {
    for (;;) {
      const wish = makeWish();
      if (!wish) return;
      try {
        const reply = await post(wish);
        showProgress(reply);
        return then(reply);
      } catch (error) {
        if (error.status === 422 && wish.save) return then({ refusal: error.message });
        await waitForRetry(`${wish.save ? "Your last answer is not saved." : "The item could not be loaded."} ${error.message}`);
      }
    }
  });
}

async function waitForRetry(message) {
  failure.querySelector("p").textContent = message;
  failure.hidden = false;
  failure.querySelector("button").focus();
  await new Promise((resolve) => (retry = resolve));
  retry = null;
  failure.hidden = true;
}

function showProgress({ given, wanted }) {
  Object.assign(screen.querySelector("progress"), { max: wanted, value: given });
  document.getElementById("count").textContent = `${given.toLocaleString()} of ${wanted.toLocaleString()}`;
}

function show(item, { waiting = false, revisit = false } = {}) {
  current = item;
  stage.innerHTML = item?.html ?? document.getElementById(waiting ? "waiting" : "finished").innerHTML;
  history.replaceState(null, "", item && revisit ? `?item=${item.id}` : location.pathname);
  scrollTo(0, 0);
  focusQuestion();
  shownAt = performance.now();
}

function showNext() {
  if (ahead) {
    show(ahead);
    ahead = null;
  } else {
    current = null;
    stage.innerHTML = document.getElementById("loading").innerHTML;
  }
}

function supplyWish() {
  return { lease: !ahead, ahead: Boolean(current), besides: [current?.id, ahead?.id].filter(Boolean) };
}

function supply({ item, waiting }, wish) {
  if (!wish.lease) return;
  if (current) {
    ahead = item?.id === current.id ? null : item;
  } else if (item || !wish.ahead) {
    // An answer that is still on its way may concern this very item.
    if (!unsaved) show(item, { waiting });
    else ahead = item;
    if (item) fill();
  } else {
    fill();
  }
}

function fill() {
  let wish;
  send(
    () => {
      if (!current && ahead && !unsaved) showNext();
      return !ahead && !unsaved && (wish = supplyWish());
    },
    (reply) => supply(reply, wish),
  );
}

function answerIn(form) {
  const data = new FormData(form);
  const values = {};
  for (const [name, value] of data) {
    if (name.startsWith("value-") && value !== "") values[name.slice(6)] = form.elements[name].type === "number" ? Number(value) : JSON.parse(value);
  }
  return {
    values,
    note: form.elements.note.value,
    flagged: data.has("flagged"),
    good: data.has("good") ? data.get("good") === "true" : null,
    tags: (data.get("tags") ?? "").split(","),
    correction: form.elements.correction?.value ?? null,
  };
}

function save({ skip = false } = {}) {
  const form = stage.querySelector("form");
  if (!skip && !form.reportValidity()) return;
  const [item, page, answer] = [current, [...stage.childNodes], { ...answerIn(form), skip }];
  let wish;
  unsaved += 1;
  lastSaved = item.id;
  showNext();
  send(
    // With more answers waiting, the server would offer their items again.
    () => (wish = { save: item.id, answer, ...(unsaved === 1 ? supplyWish() : {}) }),
    (reply) => {
      unsaved -= 1;
      if (!reply.refusal) return wish.lease ? supply(reply, wish) : fill();
      ahead ??= current;
      show(item);
      stage.replaceChildren(...page);
      stage.querySelector(".errorlist").textContent = reply.refusal;
    },
  );
}

function revisit(makeWish) {
  send(makeWish, ({ item }) => {
    if (!item) return;
    if (current && !location.search && current.id !== item.id) ahead = current;
    show(item, { revisit: true });
  });
}

const actions = {
  save: () => current && save(),
  skip: () => current && save({ skip: true }),
  back: () => revisit(() => ({ before: current?.id ?? 0 })),
  forward: () => location.search && (showNext(), fill()),
  undo: () => revisit(() => lastSaved && { undo: [lastSaved, (lastSaved = null)][0] }),
  flag: () => stage.querySelector("[name=flagged]")?.click(),
  note: () => stage.querySelector("[name=note]")?.focus(),
  tags: () => stage.querySelector("[name=tags]")?.focus(),
  again: () => fill(),
};
const KEYS = { enter: "save", s: "skip", arrowleft: "back", b: "back", arrowright: "forward", u: "undo", f: "flag", c: "note", t: "tags" };

const questions = () => [...stage.querySelectorAll("fieldset")];
const mayAnswer = () => !retry && performance.now() - shownAt >= LOOK_MS;

function focusQuestion(question = questions()[0]) {
  for (const each of questions()) each.classList.toggle("asking", each === question);
  (question?.querySelector("[type=number], textarea") ?? stage).focus({ preventScroll: true });
}

function choose(input) {
  input.checked = true;
  const following = questions()[questions().indexOf(input.closest("fieldset")) + 1];
  if (following) focusQuestion(following);
  else save();
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isTyping = event.target.matches("textarea, input:not([type=radio], [type=checkbox])");
  const submits = key === "enter" && (event.ctrlKey || event.metaKey || event.target.type === "number");
  if (isTyping && !submits) {
    if (key === "escape" || (key === "enter" && event.target.matches("input"))) {
      event.preventDefault();
      stage.focus({ preventScroll: true });
    }
    return;
  }
  if (!submits && (event.ctrlKey || event.metaKey || event.altKey)) return;
  if (key === "enter" && !submits && event.target.matches("a, button, summary")) return;
  if (key.startsWith("arrow") && event.target.type === "radio") return;
  const inputs = [...stage.querySelectorAll(".asking [data-keys]")];
  const input = key.length === 1 && inputs.find((each) => each.dataset.keys.includes(key));
  if (!input && !KEYS[key]) return;
  event.preventDefault();
  const onlyMoves = ["note", "tags", "back"].includes(KEYS[key]) && !input && !retry;
  if (event.repeat || !(mayAnswer() || onlyMoves)) return;
  if (input) choose(input);
  else actions[KEYS[key]]();
});

screen.addEventListener("click", (event) => {
  const choice = event.target.closest(".choice");
  const button = event.target.closest("[data-action], [data-tag]");
  if (event.target.closest("#failure button")) retry?.();
  // A click that a key made only selects, so that arrow keys can move through the choices.
  if (choice && event.detail) {
    event.preventDefault();
    if (mayAnswer()) setTimeout(choose, 0, choice.querySelector("input"));
  } else if (button?.dataset.tag) {
    const tags = stage.querySelector("[name=tags]");
    tags.value = [tags.value, button.dataset.tag].filter(Boolean).join(", ");
  } else if (button && mayAnswer()) {
    actions[button.dataset.action]();
  }
});

screen.addEventListener("submit", (event) => event.preventDefault());
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

const asked = Number(new URLSearchParams(location.search).get("item"));
if (asked) revisit(() => ({ show: asked }));
else fill();
