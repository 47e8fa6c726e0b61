// The sound of one call: microphone and Touch-Tones out, prompts in. See hardware/browser.py.

export const KEYS = "123456789*0#";
const ROWS = [697, 770, 852, 941];
const COLUMNS = [1209, 1336, 1477];
const TONE = 0.09;
const GAP = 0.06;
const BEEP = 440; // Hz. The room hears this for every key, since Touch-Tones would spell out a PIN.
const LONGEST_SILENCE = 8; // seconds, from a service that sends a pulse every second

// Filters made for meetings would change the voice that is to be recognised.
const MICROPHONE = { echoCancellation: false, noiseSuppression: false, autoGainControl: true };

export class Handset {
  #audio = new AudioContext();
  #mute = new GainNode(this.#audio, { gain: 0 });
  #keys = new GainNode(this.#audio, { gain: 0.2 });
  #beeps = new GainNode(this.#audio, { gain: 0.1 });
  #meter = new AnalyserNode(this.#audio);
  #microphone;
  #socket;
  #tones = Promise.resolve();
  #down = new AbortController();
  #watchdog;
  #silence = 0;

  /** Throws if there is no microphone to be had. `unplugged` is called if it goes later. */
  async lift(unplugged) {
    this.#keepAwake();
    this.#microphone = await navigator.mediaDevices.getUserMedia({ audio: MICROPHONE });
    this.#microphone.getTracks()[0].onended = unplugged;
  }

  /**
   * Place the call, and settle when it is over, or the service cannot be reached or falls silent.
   * `hear` gets the news, and each caption once `said`.
   */
  call(path, hear) {
    return new Promise((over) => {
      // Counted in ticks, so that a page which was itself held up does not blame the service.
      this.#watchdog = setInterval(() => ++this.#silence > LONGEST_SILENCE && over(), 1000);
      this.#wire().then(() => this.#connect(path, hear)).then(over, over);
    });
  }

  /** End the call, but stay for the service's last word. */
  sayBye() {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send("bye");
  }

  hangUp() {
    this.#down.abort();
    clearInterval(this.#watchdog);
    this.#socket?.close();
    this.#microphone?.getTracks().forEach((track) => track.stop());
    if (this.#audio.state !== "closed") this.#audio.close().catch(() => {}); // if already closing
  }

  /** Resolves when the last key has sounded. */
  press(keys) {
    for (const key of keys) {
      const place = KEYS.indexOf(key);
      const pair = [ROWS[Math.floor(place / 3)], COLUMNS[place % 3]];
      this.#tones = this.#tones.then(() => {
        this.#sound(tone([BEEP], this.#audio.sampleRate), this.#beeps);
        return this.#sound(tone(pair, this.#audio.sampleRate), this.#keys);
      });
    }
    return this.#tones;
  }

  /** The microphone is sent only during a take, so that a key's echo is not heard as another key. */
  set open(open) {
    this.#mute.gain.value = Number(open);
  }

  /** From 0, at 60 dB below full scale, to 1. */
  get level() {
    const samples = new Float32Array(this.#meter.fftSize);
    this.#meter.getFloatTimeDomainData(samples);
    return Math.max(0, Math.min(1, 1 + Math.log10(Math.max(...samples.map(Math.abs))) / 3));
  }

  /** Safari leaves the sound off after an interruption, and may want a touch to bring it back. */
  #keepAwake() {
    const wake = () => this.#audio.state !== "running" && this.#audio.resume().catch(() => {});
    const untilDown = { signal: this.#down.signal };
    this.#audio.addEventListener("statechange", wake, untilDown);
    for (const type of ["visibilitychange", "pointerup", "keydown"]) {
      document.addEventListener(type, wake, untilDown);
    }
  }

  async #wire() {
    await this.#audio.audioWorklet.addModule("/static/mouthpiece.js");
    const mono = { channelCount: 1, channelCountMode: "explicit" };
    const mouthpiece = new AudioWorkletNode(this.#audio, "mouthpiece", mono);
    mouthpiece.port.onmessage = ({ data }) => this.#send(data);
    const voice = this.#audio.createMediaStreamSource(this.#microphone);
    voice.connect(this.#meter).connect(this.#mute).connect(mouthpiece);
    this.#keys.connect(mouthpiece).connect(this.#audio.destination);
    this.#beeps.connect(this.#audio.destination);
  }

  #connect(path, hear) {
    this.#down.signal.throwIfAborted();
    const url = `${location.origin.replace("http", "ws")}${path}?rate=${this.#audio.sampleRate}`;
    this.#socket = new WebSocket(url);
    this.#socket.binaryType = "arraybuffer";
    let prompts = Promise.resolve();
    let hush = new AbortController();
    let news = {};
    this.#socket.onmessage = ({ data }) => {
      this.#silence = 0;
      if (data instanceof ArrayBuffer) {
        const [hushed, said] = [hush.signal, news.caption];
        prompts = prompts.then(() => this.#prompt(data, hushed, () => hear({ said })));
        news = {};
        return;
      }
      hear((news = JSON.parse(data)));
      if (news.hush) {
        hush.abort();
        hush = new AbortController();
      }
    };
    return new Promise((resolve) => (this.#socket.onclose = resolve));
  }

  #send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(message);
  }

  async #prompt(wav, hushed, played) {
    const buffer = await this.#audio.decodeAudioData(wav);
    if (!hushed.aborted) await this.#sound(buffer, this.#audio.destination, hushed);
    this.#send("played");
    if (!hushed.aborted) played();
  }

  /** Sounds wait for one another, not for the clock, so that a slow device cuts none short. */
  #sound(buffer, destination, hushed) {
    const source = new AudioBufferSourceNode(this.#audio, { buffer });
    source.connect(destination);
    source.start();
    hushed?.addEventListener("abort", () => source.stop());
    return new Promise((resolve) => (source.onended = resolve));
  }
}

function tone(frequencies, sampleRate) {
  const buffer = new AudioBuffer({ length: Math.round((TONE + GAP) * sampleRate), sampleRate });
  const samples = buffer.getChannelData(0);
  for (const hz of frequencies) {
    const step = (2 * Math.PI * hz) / sampleRate;
    for (let n = 0; n < TONE * sampleRate; n++) samples[n] += Math.sin(step * n);
  }
  return buffer;
}
