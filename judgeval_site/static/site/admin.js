// A group of fields with the class `when-FIELD-VALUE` shows only while that field has that value.
function showGroupsThatApply() {
  for (const group of document.querySelectorAll('fieldset[class*="when-"]')) {
    const [, field, value] = group.className.match(/when-(\w+)-(\w+)/);
    group.hidden = group.form.elements[field].value !== value;
  }
}

document.addEventListener("DOMContentLoaded", showGroupsThatApply);
document.addEventListener("change", showGroupsThatApply);
