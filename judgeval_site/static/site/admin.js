// A group of fields with a class `when-FIELD-VALUE-VALUE…` shows only while that field has one of those values.
function showGroupsThatApply() {
  for (const group of document.querySelectorAll('fieldset[class*="when-"]')) {
    const conditions = [...group.classList].filter((name) => name.startsWith("when-")).map((name) => name.split("-"));
    group.hidden = !conditions.every(([, field, ...values]) => values.includes(group.form.elements[field].value));
  }
}

document.addEventListener("DOMContentLoaded", showGroupsThatApply);
document.addEventListener("change", ({ target }) => {
  // These rules give a share.
  if (target.name === "rule_type" && ["precision", "recall"].includes(target.value)) {
    for (const [name, value] of Object.entries({ score_type: "numeric", min: 0, max: 1 })) target.form.elements[name].value = value;
  }
  showGroupsThatApply();
});
