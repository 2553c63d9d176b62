// Pointing at a job or a sync point dims all but it and what it waits for.
const section = document.getElementById("frame");
const detail = document.getElementById("detail");
const hint = detail?.textContent;

function highlight(element) {
  const key = element?.dataset.key;
  const lit = new Set(key ? [key] : []);
  // A set's loop also visits what is added meanwhile.
  for (const later of lit) {
    const after = section.querySelector(`[data-key="${later}"]`).dataset.after;
    after.split(" ").filter(Boolean).forEach((earlier) => lit.add(earlier));
  }
  for (const part of section.querySelectorAll("[data-key], [data-to]")) {
    part.classList.toggle("dim", lit.size > 0 && !lit.has(part.dataset.key ?? part.dataset.to));
    part.classList.toggle("chosen", lit.size > 0 && (part.dataset.key ?? part.dataset.to) === key);
  }
  const title = section.querySelector(`[data-key="${key}"] > title`);
  if (detail) detail.textContent = title?.textContent ?? hint;
}

for (const type of ["pointerover", "focusin"]) {
  section.addEventListener(type, (event) => highlight(event.target.closest("[data-key]")));
}
for (const type of ["pointerleave", "focusout"]) {
  section.addEventListener(type, () => highlight(null));
}
