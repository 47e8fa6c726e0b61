// What the telephone shows. Its texts are named as under [screen] in a language's texts.

const PHASES = {
  idle: "ready",
  lifting: "awaiting_microphone",
  calling: "calling",
  keying: "keying_for_you",
  connected: "connected",
  listening: "speak_now",
};

export class Screen {
  #root;
  #usual;
  #words;

  constructor(root) {
    this.#root = root;
    this.#usual = [root.lang, JSON.parse(root.dataset.words)];
  }

  /** Forget the last caller, and their language. */
  reset() {
    this.speak(...this.#usual);
    this.say();
  }

  speak(language, words) {
    [this.#root.lang, this.#words] = [language, words];
    this.#root.ariaLabel = words.telephone;
    this.#part("keypad").ariaLabel = words.keypad;
    this.#part("meter").ariaLabel = words.microphone_level;
    this.#root.querySelector('[value="*"]').ariaLabel = words.star;
    this.#root.querySelector('[value="#"]').ariaLabel = words.hash;
  }

  /** Show these texts, and nothing of the call. */
  say({ caption, title, detail } = {}) {
    this.result({ title: this.#words[title], detail: this.#words[detail] });
    this.caption(this.#words[caption]);
    this.numbers({});
  }

  caption(text = "") {
    this.#part("caption").textContent = text;
  }

  numbers({ customer = "", digits = "", recording = false }) {
    this.#part("keyed-id").textContent = customer && `${this.#words.stage_id} ${customer}`;
    this.#part("digits").textContent = digits;
    this.#part("digits").classList.toggle("to-say", recording);
  }

  result({ title = "", detail = "", good = false }) {
    const result = this.#part("result");
    [result.firstChild.textContent, result.lastChild.textContent] = [title, detail];
    result.classList.toggle("good", good);
    this.caption();
  }

  phase(phase, progress) {
    this.#root.dataset.phase = phase;
    this.#part("phase").textContent = this.#words[PHASES[phase]] + (progress ? ` · ${progress}` : "");
    this.#part("hook").textContent = this.#words[phase === "idle" ? "call" : "hang_up"];
    const keysWork = phase === "connected" || phase === "listening";
    for (const key of this.#part("keypad").children) key.disabled = !keysWork;
  }

  level(level) {
    this.#part("meter").style.setProperty("--level", level);
    this.#part("meter").setAttribute("aria-valuenow", Math.round(100 * level));
  }

  #part(name) {
    return this.#root.querySelector(`.${name}`);
  }
}
