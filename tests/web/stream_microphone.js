// Gives a page that records with MediaRecorder a microphone into which the test can `speak`.
let microphone;

navigator.mediaDevices.getUserMedia = async () => {
  microphone = new MediaStreamAudioDestinationNode(new AudioContext());
  const idle = new ConstantSourceNode(microphone.context, { offset: 0 }); // or the stream stalls
  idle.connect(microphone);
  idle.start();
  return microphone.stream;
};

window.speak = (encoded) => {
  const take = new Float32Array(Uint8Array.from(atob(encoded), (c) => c.charCodeAt()).buffer);
  const buffer = new AudioBuffer({ length: take.length, sampleRate: 48000 });
  buffer.copyToChannel(take, 0);
  const voice = new AudioBufferSourceNode(microphone.context, { buffer });
  voice.connect(microphone);
  voice.start();
  return new Promise((spoken) => (voice.onended = () => spoken()));
};
