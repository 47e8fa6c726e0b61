// Leads a newcomer through enrolling and being verified, by pressing the keys for them.

import { refresh } from "./refresh.js";
import { Telephone } from "./telephone.js";

const GREETING = 1600; // milliseconds of it to hear before keying over it

const telephone = new Telephone();
let dialling;

function call(keys) {
  const { menuKey } = document.getElementById("guide").dataset; // for the first language
  const dial = async () => telephone.dial(menuKey + (await keys()));
  telephone.call(() => (dialling = setTimeout(dial, GREETING)));
}

async function enrolmentKeys() {
  const { id, code } = await (await fetch("/trial", { method: "POST" })).json();
  return `*${id}#${code}#`;
}

document.addEventListener("click", ({ target: { dataset } }) => {
  if ("enrol" in dataset) call(enrolmentKeys);
  if ("verify" in dataset) call(() => `${dataset.verify}#`);
});

telephone.addEventListener("ended", async () => {
  clearTimeout(dialling);
  const guide = document.getElementById("guide");
  await refresh("/", [guide]);
  if (!guide.isConnected) document.querySelector("#guide button").focus(); // the next step
});
