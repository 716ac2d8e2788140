// Runs before the first paint. The admin's own switch uses the same key and values.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "auto";
