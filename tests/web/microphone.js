// Puts recorded speech where the page expects its microphone, and speaks the next take whenever
// the page asks for one. Chromium's own fake microphone cannot wait for a tone.
const takes = [];
let microphone;

window.queueTakes = (more) => takes.splice(0, takes.length, ...more);
AudioContext.prototype.createMediaStreamSource = function () {
  return (microphone = new GainNode(this));
};

new MutationObserver((changes) => {
  if (changes.at(-1).target.dataset.phase !== "listening") return;
  const take = new Float32Array(Uint8Array.from(atob(takes.shift()), (c) => c.charCodeAt()).buffer);
  const buffer = new AudioBuffer({ length: take.length, sampleRate: 48000 });
  buffer.copyToChannel(take, 0);
  const voice = new AudioBufferSourceNode(microphone.context, { buffer });
  voice.connect(microphone);
  voice.start();
}).observe(document, { subtree: true, attributeFilter: ["data-phase"] });
