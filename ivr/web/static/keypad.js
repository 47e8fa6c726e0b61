// The telephone's keys, on the screen and on a keyboard.

import { KEYS } from "./handset.js";

export const ERASE = "Backspace";

/** Call `press` with each key that the caller means. `telephone` is the element with the keypad. */
export function listenForKeys(telephone, press) {
  // Enter presses a button that has the focus, so only the Tab key may leave the focus on one.
  const takeFocus = () => telephone.focus({ preventScroll: true });

  for (const button of telephone.querySelectorAll(".keypad button")) {
    button.onclick = ({ detail: clicks }) => {
      if (clicks) takeFocus();
      press(button.value);
    };
  }
  document.addEventListener("keydown", (event) => {
    const key = meaning(event);
    if (!key || telephone.dataset.phase === "idle") return;
    event.preventDefault();
    takeFocus();
    if (!event.repeat) press(key);
  });
}

function meaning({ key, target, ctrlKey, altKey, metaKey }) {
  // Many keyboards need AltGr for #, and Windows reports it as Ctrl and Alt.
  if (metaKey || (ctrlKey && !altKey)) return null;
  if (key === "Enter") return target.closest("a, button") ? null : "#";
  return [...KEYS, ERASE].includes(key) ? key : null;
}
