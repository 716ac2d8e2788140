const drawer = document.getElementById("drawer");
const trouble = document.getElementById("trouble");

function switchTheme() {
  const root = document.documentElement;
  const followsSystem = root.dataset.theme === "auto";
  const isDark = followsSystem ? matchMedia("(prefers-color-scheme: dark)").matches : root.dataset.theme === "dark";
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

async function copySnippet(button) {
  const snippet = button.parentElement.querySelector("pre");
  getSelection().selectAllChildren(snippet);
  // The clipboard is out of reach on plain HTTP, where the selection has to do.
  await navigator.clipboard?.writeText(snippet.textContent);
  button.textContent = navigator.clipboard ? "Copied" : "Selected";
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(except);
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target);
  if (target === drawer) drawer.close();
  if (target.closest("[data-switch-theme]")) switchTheme();
  if (target.closest("[data-copy]")) copySnippet(target.closest("[data-copy]"));
});

document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") closeMenus(null);
});

document.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (drawer?.contains(detail.target) && !drawer.open) {
    drawer.dataset.opener = detail.requestConfig.elt.id;
    drawer.showModal();
    drawer.scrollTop = 0;
  }
});

// A live page may have replaced the link that opened the drawer, so it is found again by its id.
drawer?.addEventListener("close", () => document.getElementById(drawer.dataset.opener)?.focus());

// A page that has stopped updating must not pass for an up-to-date one.
document.addEventListener("htmx:beforeOnLoad", ({ detail }) => (trouble.hidden = detail.xhr.status < 400));
document.addEventListener("htmx:sendError", () => (trouble.hidden = false));

document.addEventListener("change", ({ target }) => {
  const boxes = [...(target.form?.querySelectorAll('tbody input[type="checkbox"]') ?? [])];
  if (target.matches("[data-select-all]")) for (const box of boxes) box.checked = target.checked;
  for (const button of target.form?.querySelectorAll("[data-needs-selection]") ?? []) {
    button.disabled = !boxes.some((box) => box.checked);
  }
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// A button with `data-key` is pressed by those keys, once the page has been in sight for a moment.
const loadedAt = performance.now();
document.addEventListener("keydown", (event) => {
  const isPlain = event.key.length === 1 && !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
  if (!isPlain || event.target.matches("input, textarea, select") || performance.now() - loadedAt < 250) return;
  [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key.includes(event.key.toLowerCase()))?.click();
});

// On a phone, the navigation and the tabs scroll sideways.
for (const link of document.querySelectorAll('.sidebar nav [aria-current="page"], .tabs [aria-current="page"]')) {
  const bar = link.closest("nav");
  bar.scrollLeft = link.getBoundingClientRect().right - bar.getBoundingClientRect().right + link.offsetWidth / 2;
}
