// A screen for the public: one touch places a call, and it goes back to idle by itself.

import { PATIENCE } from "./refresh.js";
import { Telephone } from "./telephone.js";

const LINGER = 5000; // milliseconds for which the result stays up
const PERIOD = 3000; // milliseconds between checks that a call could be placed

const telephone = new Telephone();
const kiosk = document.querySelector(".kiosk");
const begin = document.querySelector(".welcome button");
let resting;

begin.onclick = () => {
  kiosk.classList.add("busy");
  telephone.call();
};
begin.disabled = false; // only now does it work
telephone.addEventListener("ended", rest);
if (telephone.interrupted) {
  kiosk.classList.add("busy");
  rest();
}

function rest() {
  clearTimeout(resting);
  resting = setTimeout(() => {
    if (!kiosk.querySelector("[data-phase=idle]")) return; // someone has called again
    telephone.clear();
    kiosk.classList.remove("busy");
    begin.focus();
  }, LINGER);
}

async function hasMicrophone() {
  const devices = (await navigator.mediaDevices?.enumerateDevices()) ?? [];
  return devices.some(({ kind }) => kind === "audioinput");
}

async function standing() {
  try {
    const answer = await fetch("/kiosk", { redirect: "manual", signal: AbortSignal.timeout(PATIENCE) });
    if (answer.ok) return (await hasMicrophone()) ? "ready" : "deaf";
    return answer.type === "opaqueredirect" ? "signed-out" : "unanswered";
  } catch {
    return "unanswered";
  }
}

while (true) {
  await new Promise((resolve) => setTimeout(resolve, PERIOD));
  const now = await standing();
  const recovered = begin.hidden && now === "ready";
  for (const part of kiosk.querySelectorAll("[data-when]")) {
    part.hidden = !part.dataset.when.split(" ").includes(now);
  }
  if (recovered) begin.focus();
}
