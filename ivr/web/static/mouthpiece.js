// An AudioWorklet that passes on what it hears as blocks of 16-bit samples, silence included.

const BLOCK = Math.round(0.04 * sampleRate);
const QUANTUM = 128;

class Mouthpiece extends AudioWorkletProcessor {
  #block = new Int16Array(BLOCK);
  #filled = 0;

  process([[channel]]) {
    for (const sample of channel ?? new Float32Array(QUANTUM)) {
      this.#block[this.#filled++] = 32767 * Math.max(-1, Math.min(1, sample));
      if (this.#filled === BLOCK) {
        this.port.postMessage(this.#block);
        this.#filled = 0;
      }
    }
    return true;
  }
}

registerProcessor("mouthpiece", Mouthpiece);
