// The telephone's face: its screen, its keypad and its one big button.

import { Handset, KEYS } from "./handset.js";

// Each value is a name under [screen] in a language's texts.
const PHASES = {
  idle: "ready",
  lifting: "awaiting_microphone",
  connected: "connected",
  listening: "speak_now",
};
const MICROPHONE_ADVICE = {
  NotAllowedError: "allow_microphone",
  NotFoundError: "plug_in_microphone",
  NotReadableError: "microphone_in_use",
};

/** Fires `ended` after each call, and after each try that fails. */
export class Telephone extends EventTarget {
  #root = document.querySelector(".telephone");
  #usual = [this.#root.lang, JSON.parse(this.#root.dataset.words)]; // until a caller chooses
  #words = null;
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

  /** `answered` is called once, as the service first speaks. */
  async call(answered = () => {}) {
    if (this.#handset) return;
    const handset = (this.#handset = new Handset());
    this.#state = null;
    this.#speak(...this.#usual);
    this.#show("");
    this.#phase("lifting");
    this.#root.scrollIntoView({ block: "nearest" });
    this.#root.focus({ preventScroll: true });
    try {
      await handset.lift();
    } catch (error) {
      return this.#end(handset, "no_microphone", MICROPHONE_ADVICE[error.name] ?? "needs_https");
    }
    if (this.#handset !== handset) return handset.hangUp();
    this.#watchLevel(handset);
    await handset.call(this.#root.dataset.line, (news) => {
      if (this.#handset !== handset) return;
      if (news.state && !this.#state) answered();
      this.#hear(news);
    });
    this.#end(handset, this.#state ? "cut_off" : "no_answer", "unavailable");
  }

  dial(keys) {
    if (this.#handset && this.#state) for (const key of keys) this.#handset.press(key);
  }

  clear() {
    this.#speak(...this.#usual);
    this.#show(this.#words.press_call);
    this.#phase("idle");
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
    const failure = { title: this.#words[title], detail: this.#words[detail] };
    if (this.#state !== "done") this.#show("", failure);
    this.#phase("idle");
    this.dispatchEvent(new Event("ended"));
  }

  #hear({ language, words, state, recording, digits, progress, caption, said, result }) {
    if (language) this.#speak(language, words);
    if (state) {
      [this.#state, this.#recording, this.#progress] = [state, recording, progress];
      this.#handset.open = recording;
      this.#part("digits").textContent = digits;
      this.#part("digits").classList.toggle("to-say", recording);
      this.#phase("connected");
    }
    if (caption) this.#part("caption").textContent = caption;
    if (said && this.#recording) this.#phase("listening");
    if (result) this.#show("", result);
  }

  #speak(language, words) {
    [this.#root.lang, this.#words] = [language, words];
    this.#root.ariaLabel = words.telephone;
    this.#part("keypad").ariaLabel = words.keypad;
    this.#part("meter").ariaLabel = words.microphone_level;
    this.#root.querySelector('[value="*"]').ariaLabel = words.star;
    this.#root.querySelector('[value="#"]').ariaLabel = words.hash;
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
    this.#part("phase").textContent = this.#words[PHASES[phase]] + take;
    this.#part("hook").textContent = this.#words[phase === "idle" ? "call" : "hang_up"];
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
