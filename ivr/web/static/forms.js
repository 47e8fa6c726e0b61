// Sends each form once, and only if it can arrive. Otherwise the form stays, and says why.

import { PATIENCE, replace } from "./refresh.js";

const DOWNLOAD = 2000; // milliseconds for which a form that gives a file stays busy

// The second click of a double click may land on a dialog or a page that the first one opened.
document.addEventListener(
  "click",
  (event) => event.detail > 1 && event.target.closest("button")?.form && event.preventDefault(),
  true,
);

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  const method = submitter?.getAttribute("formmethod") ?? form.getAttribute("method");
  if (method !== "post" || form.dataset.state === "checked") return;
  event.preventDefault();
  if (form.dataset.state) return;
  form.dataset.state = "busy";
  form.querySelector(".unsent")?.remove();
  const obstacle = await findObstacle(form);
  if (obstacle) return explain(form, obstacle);
  if (form.dataset.fills) return fill(form, submitter);
  setTimeout(() => send(form, submitter)); // a browser ignores it until this event is over
});

addEventListener("pageshow", () => [...document.forms].forEach(release)); // as after Back

async function findObstacle(form) {
  if (form.matches("[action^='/sign-']")) return null;
  try {
    const answer = await fetch("/signed-in", { signal: AbortSignal.timeout(PATIENCE) });
    return answer.redirected ? "ended" : answer.ok ? null : "unanswered";
  } catch {
    return "unanswered";
  }
}

function send(form, submitter) {
  form.dataset.state = "checked";
  form.requestSubmit(submitter);
  form.dataset.state = "busy";
  if ("download" in form.dataset) setTimeout(release, DOWNLOAD, form);
}

/** The answer fills a part of this page, so the file that was chosen stays chosen. */
async function fill(form, submitter) {
  const { fills } = form.dataset;
  try {
    const body = new FormData(form, submitter);
    const answer = await fetch(form.getAttribute("action"), { method: "POST", body });
    replace([document.getElementById(fills)], await answer.text());
    document.getElementById(fills).focus({ preventScroll: true });
    document.getElementById(fills).scrollIntoView();
    release(form);
  } catch {
    explain(form, "unsent-file");
  }
}

function explain(form, obstacle) {
  form.append(document.getElementById(obstacle).content.cloneNode(true));
  form.lastElementChild.scrollIntoView({ block: "nearest" });
  release(form);
}

function release(form) {
  delete form.dataset.state;
}
