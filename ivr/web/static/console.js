// What every page of the console does: open its dialogs, and keep its live parts fresh.

import "./forms.js";
import { refresh } from "./refresh.js";

const PERIOD = 1000;
const ALERT_PERIOD = 3000;

for (const button of document.querySelectorAll("[data-opens]")) {
  button.onclick = () => document.getElementById(button.dataset.opens).showModal();
}
for (const button of document.querySelectorAll("[data-copies]")) {
  button.onclick = async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copies).textContent);
    button.textContent = "Copied";
  };
}
document.querySelector("dialog[data-open]")?.showModal();

// The answer to a form takes the address of its page, so that reloading does not post it again.
const canonical = document.querySelector("link[rel=canonical]");
if (canonical) history.replaceState(null, "", canonical.href);

// This never leaves the page, which may hold a form that is half filled in.
async function watchAlerts() {
  const banner = () => document.getElementById("banner");
  while (banner()) {
    await new Promise((resolve) => setTimeout(resolve, ALERT_PERIOD));
    if (document.hidden) continue;
    const answered = await refresh("/alerts/open", [banner()], { mayLeave: false });
    document.getElementById("unwatched").hidden = answered;
  }
}
watchAlerts();

const live = () => [...document.querySelectorAll("[data-refresh]")];
while (live().length) {
  await new Promise((resolve) => setTimeout(resolve, PERIOD));
  if (document.hidden || document.getElementById("pause")?.checked) continue;
  const answered = await refresh(live()[0].dataset.refresh, live());
  document.getElementById("unreachable")?.toggleAttribute("hidden", answered);
}
