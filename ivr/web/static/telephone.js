// The telephone's face: its screen, its keypad and its one big button.

import { Handset, KEYS } from "./handset.js";

const PHASES = {
  idle: "Ready",
  lifting: "Waiting for the microphone",
  connected: "Connected",
  listening: "Speak now",
};
const MICROPHONE_ADVICE = {
  NotAllowedError: "Allow the microphone, with the icon beside the address, then call again.",
  NotFoundError: "This device has no microphone. Plug one in, then call again.",
  NotReadableError: "Another program may be using the microphone. Close it, then call again.",
};
const NO_AUDIO = "This browser cannot use a microphone here. It needs HTTPS or localhost.";
const NO_ANSWER = "The service is busy or has stopped, or this sign-in is over.";

/** Fires `ended` after each call, and after each try that fails. */
export class Telephone extends EventTarget {
  #root = document.querySelector(".telephone");
  #handset = null;
  #state = null;
  #recording = false;
  #progress = "";

  constructor() {
    super();
    this.#part("hook").onclick = () => (this.#handset ? this.#hangUp() : this.call());
    for (const key of this.#part("keypad").children) key.onclick = () => this.dial(key.value);
    document.addEventListener("keydown", ({ key, target, repeat, ctrlKey, metaKey }) => {
      const meant = key === "Enter" && target === this.#root ? "#" : key;
      if (KEYS.includes(meant) && !(repeat || ctrlKey || metaKey)) this.dial(meant);
    });
    this.clear();
  }

  /** `answered` is called as the service first speaks. */
  async call(answered = () => {}) {
    if (this.#handset) return;
    const handset = (this.#handset = new Handset());
    this.#state = null;
    this.#show("");
    this.#phase("lifting");
    this.#root.scrollIntoView({ block: "nearest" });
    this.#root.focus({ preventScroll: true });
    try {
      await handset.lift();
    } catch (error) {
      return this.#end(handset, "No microphone", MICROPHONE_ADVICE[error.name] ?? NO_AUDIO);
    }
    if (this.#handset !== handset) return handset.hangUp();
    this.#watchLevel(handset);
    await handset.call(this.#root.dataset.line, (news) => {
      if (this.#handset !== handset) return;
      if (!this.#state) answered();
      this.#hear(news);
    });
    this.#end(handset, this.#state ? "Cut off" : "No answer", NO_ANSWER);
  }

  dial(keys) {
    if (this.#handset && this.#state) for (const key of keys) this.#handset.press(key);
  }

  clear() {
    this.#show("Press Call, and the service answers.");
  }

  #hangUp() {
    this.#state = "done";
    if (!this.#part("result").textContent) this.clear();
    this.#end(this.#handset);
  }

  #end(handset, title, detail) {
    handset.hangUp();
    if (this.#handset !== handset) return;
    this.#handset = null;
    if (this.#state !== "done") this.#show("", { title, detail });
    this.#phase("idle");
    this.dispatchEvent(new Event("ended"));
  }

  #hear({ state, recording, digits, progress, caption, said, result }) {
    if (state) {
      [this.#state, this.#recording, this.#progress] = [state, recording, progress];
      this.#handset.open = recording;
      this.#part("digits").textContent = digits;
      this.#phase("connected");
    }
    if (caption) this.#part("caption").textContent = caption;
    if (said && this.#recording) this.#phase("listening");
    if (result) this.#show("", result);
  }

  #show(caption, { title = "", detail = "", good = false } = {}) {
    this.#part("caption").textContent = caption;
    this.#part("digits").textContent = "";
    const result = this.#part("result");
    [result.firstChild.textContent, result.lastChild.textContent] = [title, detail];
    result.classList.toggle("good", good);
  }

  #phase(phase) {
    const onCall = phase === "connected" || phase === "listening";
    const take = onCall && this.#progress ? ` · ${this.#progress}` : "";
    this.#root.dataset.phase = phase;
    this.#part("phase").textContent = PHASES[phase] + take;
    this.#part("hook").textContent = phase === "idle" ? "Call" : "Hang up";
    for (const key of this.#part("keypad").children) key.disabled = !onCall;
  }

  #watchLevel(handset) {
    const level = this.#handset === handset ? handset.level : 0;
    this.#part("meter").style.setProperty("--level", level);
    this.#part("meter").setAttribute("aria-valuenow", Math.round(100 * level));
    if (this.#handset === handset) setTimeout(() => this.#watchLevel(handset), 80);
  }

  #part(name) {
    return this.#root.querySelector(`.${name}`);
  }
}
