const PHRASE = "We were away a year ago"; // the setting `phrase` of voiceline
const STRINGS = ["38160", "72945", "50817", "49263", "61592", "07438"]; // each digit three times
const ENROLMENT = [PHRASE, PHRASE, PHRASE, ...STRINGS];

// Filters made for meetings would change the voice that is to be recognised.
const MICROPHONE = { echoCancellation: false, noiseSuppression: false, autoGainControl: true };

const element = (id) => document.getElementById(id);
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
const tell = (text) => (element("message").textContent = text);

let microphone;
let enrolment = { email: "", takes: [] }; // kept, so that a refused PIN loses no recording

function show(part) {
  for (const id of ["start", "recorder", "account"]) element(id).hidden = id !== part;
}

async function post(path, fields = []) {
  const body = new FormData();
  for (const field of fields) body.append(...field);
  const response = await fetch(path, { method: "POST", body });
  const answer = await response.json().catch(() => ({ detail: "The site has a fault." }));
  if (response.ok) return answer;
  throw new Error(typeof answer.detail === "string" ? answer.detail : "Check the email and PIN.");
}

/** One take, in whichever format the browser records: voiceline reads them all. */
async function record(words, step) {
  const recorder = new MediaRecorder(microphone);
  const recording = new Promise((done) => (recorder.ondataavailable = ({ data }) => done(data)));
  recorder.start();
  await pause(300); // some quiet at each end, or the take would seem to be cut off
  element("step").textContent = `${step}. Say this, and then press Done:`;
  element("words").textContent = words === PHRASE ? words : [...words].join(" ");
  show("recorder");
  element("done").focus();
  await new Promise((pressed) => (element("done").onclick = pressed));
  show(null);
  tell("");
  await pause(300);
  recorder.stop();
  return recording;
}

async function enrol(email, pin) {
  if (enrolment.email !== email) enrolment = { email, takes: [] };
  const { takes } = enrolment;
  const fields = [["email", email], ["pin", pin]];
  for (const [n, words] of ENROLMENT.entries()) {
    takes[n] ??= await record(words, `Recording ${n + 1} of ${ENROLMENT.length}`);
    fields.push([words === PHRASE ? "takes" : "digits", takes[n], `Recording ${n + 1}`]);
    if (words !== PHRASE) fields.push(["said", words]);
  }
  try {
    await post("enrol", fields);
  } catch (error) {
    const named = error.message.match(/^Recording (\d)/); // voiceline names a file that will not do
    if (!named) throw error;
    delete takes[named[1] - 1];
    tell(`${error.message}. Please say it again.`);
    return enrol(email, pin);
  }
  enrolment = { email: "", takes: [] };
  tell("You are enrolled. Now sign in.");
}

async function signIn(email, pin) {
  const claim = { email, pin, phrase: await record(PHRASE, "The phrase") };
  // Only now, since a challenge lasts two minutes and counts as a failure if it is not answered.
  const words = { phrase: PHRASE, digits: await post("challenge", [["email", email]]) };
  claim.digits = await record(words.digits, "The digits");
  for (;;) {
    const { unusable, flaw } = await post("sign-in", Object.entries(claim));
    if (!unusable) return;
    tell(`That recording could not be used: ${flaw.replace("_", " ")}.`);
    claim[unusable] = await record(words[unusable], `The ${unusable} again`);
  }
}

async function showHome() {
  const user = await (await fetch("me")).json();
  element("user").textContent = user;
  show(user ? "account" : "start");
}

element("start").onsubmit = async (event) => {
  event.preventDefault();
  const { email, pin } = Object.fromEntries(new FormData(event.target));
  const isNew = event.submitter.value === "enrol";
  if (isNew && !element("consent").checked) return tell("To enrol, please agree first.");
  tell("");
  show(null);
  try {
    microphone = await navigator.mediaDevices.getUserMedia({ audio: MICROPHONE });
    await (isNew ? enrol : signIn)(email, pin);
  } catch (error) {
    tell(microphone ? error.message : "This needs a microphone. Allow it, and try again.");
  }
  microphone?.getTracks().forEach((track) => track.stop());
  microphone = undefined;
  await showHome();
};

element("sign-out").onclick = async () => {
  await post("sign-out");
  element("start").reset();
  await showHome();
};

await showHome();
