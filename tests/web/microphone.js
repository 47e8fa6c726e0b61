// Puts recorded speech where the page expects its microphone. Whenever the page asks for a take,
// the test's `answer` gives one for the digits on the screen. Chromium's own fake microphone cannot
// wait for a tone.
let microphone;

AudioContext.prototype.createMediaStreamSource = function () {
  return (microphone = new GainNode(this));
};

window.speak = (encoded) => {
  const take = new Float32Array(Uint8Array.from(atob(encoded), (c) => c.charCodeAt()).buffer);
  const buffer = new AudioBuffer({ length: take.length, sampleRate: 48000 });
  buffer.copyToChannel(take, 0);
  const voice = new AudioBufferSourceNode(microphone.context, { buffer });
  voice.connect(microphone);
  voice.start();
};

new MutationObserver(async (changes) => {
  const telephone = changes.at(-1).target;
  if (telephone.dataset.phase !== "listening") return;
  speak(await answer(telephone.querySelector(".digits").innerText));
}).observe(document, { subtree: true, attributeFilter: ["data-phase"] });
