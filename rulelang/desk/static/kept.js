/**
 * What has been typed and is not yet in a file. This tab's own copy outlasts a reload, whatever other
 * tabs do. The browser's copy outlasts the tab, and the desk too.
 */

/** @param {string} name */
function keyOf(name) {
  return `rulelang 1 ${document.body.dataset.desk} ${name}`;
}

/**
 * Gives false if the browser has no room for it.
 * @param {string} name
 * @param {unknown} value
 */
export function keep(name, value) {
  try {
    for (const store of [sessionStorage, localStorage]) store.setItem(keyOf(name), JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** @param {string} name */
export function kept(name) {
  const text = sessionStorage.getItem(keyOf(name)) ?? localStorage.getItem(keyOf(name));
  if (text) sessionStorage.setItem(keyOf(name), text);
  return JSON.parse(text ?? "null");
}

/**
 * It leaves what another tab has kept under the same name.
 * @param {string} name
 */
export function forget(name) {
  const key = keyOf(name);
  if (localStorage.getItem(key) === sessionStorage.getItem(key)) localStorage.removeItem(key);
  sessionStorage.removeItem(key);
}

/**
 * Puts kept values back in the boxes of a form that can be typed in.
 * @param {HTMLFormElement} form
 * @param {string} values
 */
export function refill(form, values) {
  const found = new URLSearchParams(values);
  for (const name of new Set(found.keys())) {
    const boxes = [...form.elements].filter((x) => x.matches("textarea, input:not([type])"));
    const own = /** @type {HTMLInputElement[]} */ (boxes).filter((box) => box.name === name);
    for (const [index, box] of own.entries()) box.value = found.getAll(name)[index] ?? box.value;
  }
}
