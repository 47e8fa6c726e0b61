// The sound of one call: microphone and Touch-Tones out, prompts in. See hardware/browser.py.

export const KEYS = "123456789*0#";
const ROWS = [697, 770, 852, 941];
const COLUMNS = [1209, 1336, 1477];
const TONE = 0.09;
const GAP = 0.07;

// Filters made for meetings would change the voice that is to be recognised.
const MICROPHONE = { echoCancellation: false, noiseSuppression: false, autoGainControl: true };

export class Handset {
  #audio = new AudioContext();
  #mute = new GainNode(this.#audio, { gain: 0 });
  #keys = new GainNode(this.#audio, { gain: 0.2 });
  #meter = new AnalyserNode(this.#audio);
  #microphone;
  #socket;
  #pieces = Promise.resolve();
  #playing = new Set();
  #nextPiece = 0;
  #nextKey = 0;

  /** Throws if there is no microphone to be had. */
  async lift() {
    this.#microphone = await navigator.mediaDevices.getUserMedia({ audio: MICROPHONE });
    await this.#audio.audioWorklet.addModule("/static/mouthpiece.js");
    const mono = { channelCount: 1, channelCountMode: "explicit" };
    const mouthpiece = new AudioWorkletNode(this.#audio, "mouthpiece", mono);
    mouthpiece.port.onmessage = ({ data }) => this.#send(data);
    const voice = this.#audio.createMediaStreamSource(this.#microphone);
    voice.connect(this.#meter).connect(this.#mute).connect(mouthpiece);
    this.#keys.connect(mouthpiece).connect(this.#audio.destination);
    this.#keys.connect(new GainNode(this.#audio, { gain: 0.3 })).connect(this.#audio.destination);
  }

  /** Place the call, and settle when it is over. `hear` is told when a piece has `played`. */
  call(path, hear) {
    const url = `${location.origin.replace("http", "ws")}${path}?rate=${this.#audio.sampleRate}`;
    this.#socket = new WebSocket(url);
    this.#socket.binaryType = "arraybuffer";
    let caption = null;
    this.#socket.onmessage = ({ data }) => {
      if (data instanceof ArrayBuffer) {
        const played = { played: caption ? "prompt" : "tone" };
        caption = null;
        return this.#inTurn(() => this.#play(data, () => hear(played)));
      }
      const news = JSON.parse(data);
      caption = news.caption;
      if (news.hush) this.#inTurn(() => this.#hush());
      hear(news);
    };
    return new Promise((resolve) => (this.#socket.onclose = resolve));
  }

  hangUp() {
    this.#socket?.close();
    this.#microphone?.getTracks().forEach((track) => track.stop());
    if (this.#audio.state !== "closed") this.#audio.close();
  }

  press(key) {
    const place = KEYS.indexOf(key);
    const start = Math.max(this.#audio.currentTime + 0.03, this.#nextKey);
    this.#nextKey = start + TONE + GAP;
    for (const frequency of [ROWS[Math.floor(place / 3)], COLUMNS[place % 3]]) {
      const tone = new OscillatorNode(this.#audio, { frequency });
      tone.connect(this.#keys);
      tone.start(start);
      tone.stop(start + TONE);
    }
  }

  /** The room is sent only while the phrase is wanted, so no key is heard twice by its echo. */
  set open(open) {
    this.#mute.gain.value = Number(open);
  }

  /** From 0, at 60 dB below full scale, to 1. */
  get level() {
    const samples = new Float32Array(this.#meter.fftSize);
    this.#meter.getFloatTimeDomainData(samples);
    return Math.max(0, Math.min(1, 1 + Math.log10(Math.max(...samples.map(Math.abs))) / 3));
  }

  #send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(message);
  }

  #inTurn(action) {
    this.#pieces = this.#pieces.then(action);
  }

  async #play(wav, played) {
    const buffer = await this.#audio.decodeAudioData(wav);
    const piece = new AudioBufferSourceNode(this.#audio, { buffer });
    const start = Math.max(this.#audio.currentTime, this.#nextPiece);
    this.#nextPiece = start + buffer.duration;
    this.#playing.add(piece);
    piece.onended = () => {
      this.#playing.delete(piece);
      this.#send("played");
      if (!this.#playing.size) played();
    };
    piece.connect(this.#audio.destination);
    piece.start(start);
  }

  #hush() {
    this.#nextPiece = 0;
    for (const piece of this.#playing) piece.stop();
  }
}
