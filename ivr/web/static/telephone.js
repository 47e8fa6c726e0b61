// The course of a call from a page, and what the caller is told however it ends.

import { Handset } from "./handset.js";
import { ERASE, listenForKeys } from "./keypad.js";
import { Screen } from "./screen.js";

const GREETING = 1600; // milliseconds of the greeting to play before the page presses keys
const SECOND_THOUGHT = 1500; // milliseconds for which `*` after a `*` that cleared means the same
const MICROPHONE_ADVICE = {
  NotAllowedError: "allow_microphone",
  NotFoundError: "plug_in_microphone",
};
const IDLE = { caption: "press_call" };
const NO_ANSWER = { title: "no_answer", detail: "unavailable" };
const CUT_OFF = { title: "cut_off", detail: "connection_lost" };
const UNPLUGGED = { title: "no_microphone", detail: "plug_in_microphone" };
const UNFINISHED = { title: "enrolment_unfinished", detail: "enrol_again" };

/** Fires `ended` after each call, and after each try that fails. */
export class Telephone extends EventTarget {
  #root = document.querySelector(".telephone");
  #screen = new Screen(this.#root);
  #call = null;

  /** Whether loading this page interrupted a call. If so, the screen says that. */
  interrupted = sessionStorage.call;

  constructor() {
    super();
    this.#root.querySelector(".hook").onclick = ({ detail: clicks }) => {
      if (clicks < 2) this.#call ? this.#hangUp() : this.call();
    };
    listenForKeys(this.#root, (key) => this.#press(key));
    this.clear();
    if (!this.interrupted) return;
    this.#screen.say(this.interrupted === "enrolment" ? UNFINISHED : CUT_OFF);
    this.#root.scrollIntoView({ block: "nearest" });
  }

  /** Once the service answers, `script` may give keys to press for the caller, or none to hang up. */
  async call(script) {
    if (this.#call) return;
    const handset = new Handset();
    const call = (this.#call = { handset, script, news: null });
    this.#begin("lifting");
    this.#root.scrollIntoView({ block: "nearest" });
    this.#root.focus({ preventScroll: true });
    try {
      await handset.lift(() => this.#end(call, UNPLUGGED));
    } catch ({ name }) {
      const advice = MICROPHONE_ADVICE[name] ?? "microphone_in_use";
      const detail = isSecureContext ? advice : "needs_https";
      return this.#end(call, { title: "no_microphone", detail });
    }
    if (this.#call !== call) return handset.hangUp();
    this.#screen.phase("calling");
    this.#watchLevel(call);
    await handset.call(this.#root.dataset.line, (news) => this.#call === call && this.#hear(news));
    this.#end(call, call.leaving ? UNFINISHED : call.news ? CUT_OFF : NO_ANSWER);
  }

  clear() {
    this.#begin("idle");
    this.#screen.say(IDLE);
  }

  #begin(phase) {
    delete sessionStorage.call;
    this.#screen.reset();
    this.#screen.phase(phase);
  }

  /** Backspace is `*`, but only after a digit of a number: else it would start an enrolment. */
  #press(key) {
    const call = this.#call;
    if (!call?.news || call.script) return;
    if (key === ERASE && !(call.afterDigit && (!call.atMenu || call.news.digits))) return;
    if (key === "*" && performance.now() - call.clearedAt < SECOND_THOUGHT) return;
    call.clearedAt = call.afterDigit && !call.atMenu && key !== "#" && !/\d/.test(key) ? performance.now() : NaN;
    call.afterDigit = /\d/.test(key);
    call.atMenu = call.news.state === "language";
    call.handset.press(key === ERASE ? "*" : key);
  }

  /** The caller's own keys are held off until the script's keys have sounded. */
  async #runScript(call) {
    await new Promise((resolve) => setTimeout(resolve, GREETING));
    if (this.#call !== call) return;
    try {
      const keys = await call.script();
      if (!keys) return this.#end(call, IDLE);
      await call.handset.press(keys);
    } catch {
      return this.#end(call, CUT_OFF);
    }
    call.script = null;
    if (this.#call === call) this.#showPhase();
  }

  /** Only the service knows whether an enrolment was stored, so the page waits to be told. */
  #hangUp() {
    const call = this.#call;
    if (call.news?.enrolling && !call.leaving) {
      call.leaving = true;
      return call.handset.sayBye();
    }
    this.#end(call, UNFINISHED);
    if (!call.over && !call.leaving) this.clear();
  }

  /** `message` is shown unless the service has given a result. */
  #end(call, message) {
    call.handset.hangUp();
    if (this.#call !== call) return;
    this.#call = null;
    // Some browsers close the socket before they leave the page, so this must come a little later.
    if (call.leaving) delete sessionStorage.call;
    else setTimeout(() => this.#call || delete sessionStorage.call, 500);
    if (!call.over) this.#screen.say(message);
    this.#screen.phase("idle");
    this.dispatchEvent(new Event("ended"));
  }

  #hear(news) {
    const call = this.#call;
    if (call.leaving && !news.result?.good) return;
    if (news.language) this.#screen.speak(news.language, news.words);
    if (news.state) {
      if (!call.news && call.script) this.#runScript(call);
      [call.news, call.listening] = [news, false];
      call.handset.open = news.recording;
      this.#screen.numbers(news);
      sessionStorage.call = news.enrolling ? "enrolment" : "claim";
    }
    if (news.caption) this.#screen.caption(news.caption);
    if (news.said) call.listening = call.news.recording;
    if (news.state || news.said) this.#showPhase();
    if (news.result) {
      call.over = true;
      delete sessionStorage.call;
      this.#screen.result(news.result);
    }
  }

  #showPhase() {
    const { script, listening, news } = this.#call;
    this.#screen.phase(script ? "keying" : listening ? "listening" : "connected", news.progress);
  }

  #watchLevel(call) {
    this.#screen.level(this.#call === call ? call.handset.level : 0);
    if (this.#call === call) setTimeout(() => this.#watchLevel(call), 80);
  }
}
