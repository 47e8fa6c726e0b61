// A screen for the public: one touch places a call, and it goes back to idle by itself.

import { Telephone } from "./telephone.js";

const LINGER = 5000; // milliseconds for which the result stays up

const telephone = new Telephone();
const kiosk = document.querySelector(".kiosk");
const begin = document.querySelector(".welcome button");

begin.onclick = () => {
  kiosk.classList.add("busy");
  telephone.call();
};

let resting;
telephone.addEventListener("ended", () => {
  clearTimeout(resting);
  resting = setTimeout(() => {
    if (!kiosk.querySelector("[data-phase=idle]")) return; // someone has called again
    telephone.clear();
    kiosk.classList.remove("busy");
    begin.focus();
  }, LINGER);
});
