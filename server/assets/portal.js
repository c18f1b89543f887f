// Copy buttons, short form URLs, the search shortcut, and scrolling. Pages also work without them.

const COPY_FEEDBACK_MS = 1500;

/**
 * Copies the text of `element`, or selects it where the browser denies access to the clipboard.
 * @param {HTMLElement} element
 * @returns {Promise<boolean>} whether it was copied
 */
async function copyText(element) {
  try {
    await navigator.clipboard.writeText(element.textContent);
    return true;
  } catch {
    getSelection()?.selectAllChildren(element);
    return false;
  }
}

/** @param {HTMLElement} code */
function addCopyButton(code) {
  const wrapper = document.createElement("div");
  const button = document.createElement("button");

  wrapper.className = "copyable";
  button.className = "button";
  button.textContent = "Copy";
  button.ariaLive = "polite";
  button.addEventListener("click", async () => {
    button.textContent = (await copyText(code)) ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), COPY_FEEDBACK_MS);
  });
  code.replaceWith(wrapper);
  wrapper.append(code, button);
}

/** @param {FormDataEvent} event */
function omitEmptyValues({ formData }) {
  for (const name of new Set(formData.keys())) {
    const values = formData.getAll(name).filter((value) => value !== "");

    formData.delete(name);
    for (const value of values) formData.append(name, value);
  }
}

/** @param {KeyboardEvent} event */
function handleSearchShortcut(event) {
  const isTyping = document.activeElement?.matches("input, select, textarea");

  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.altKey || isTyping) return;
  event.preventDefault();
  /** @type {HTMLInputElement | null} */ (document.querySelector("[type=search]"))?.select();
}

/**
 * Centers the current item of a menu that is wider than the screen.
 * @param {HTMLElement} menu
 */
function scrollToCurrentItem(menu) {
  const item = menu.querySelector("[aria-current]")?.getBoundingClientRect();
  const { x, width } = menu.getBoundingClientRect();

  if (item) menu.scrollLeft += item.x - x - (width - item.width) / 2;
}

document.querySelectorAll("pre").forEach(addCopyButton);
document.querySelectorAll("nav").forEach(scrollToCurrentItem);
for (const form of document.forms)
  if (form.method === "get") form.addEventListener("formdata", omitEmptyValues);
document.addEventListener("keydown", handleSearchShortcut);
