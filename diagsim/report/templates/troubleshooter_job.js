// A job is the list of its steps. Each step holds its own words and times, so that its record
// outlives the plan, and `to`, the node that it led to.
const source = document.getElementById("plan");
const plan = JSON.parse(source.textContent);
const version = source.dataset.version;
const STORE = `diagsim ${JSON.stringify([plan.title, plan.only])}`;
const MOST_ENTRIES = 40; // A browser keeps about 50 in its history.

function newJob() {
  const symptom = plan.symptoms.length === 1 ? plan.symptoms[0] : null;
  return {version, title: plan.title, symptom, steps: [], note: "", cure: null, isKept: false};
}

const stepsOf = (job, kind) => job.steps.filter(step => step.kind === kind);
const symptomOf = job => job.symptom || job.steps[0];
const isFinished = job => job.steps.some(step => step.kind === "finish" || step.answer === "gone");
const isUnavailable = (job, test) =>
  stepsOf(job, "test").some(step => step.answer === "skip" && step.id === plan.tests[test].id);

// A test that could not be run is not asked for again.
function nodeOf(job) {
  let node = plan.nodes[(job.steps[job.steps.length - 1] || job.symptom).to];
  while ("test" in node && isUnavailable(job, node.test)) node = plan.nodes[node.skip];
  return node;
}

// Some viewers refuse storage and history. The page then works, and forgets.
function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

// `earlier` is a job that waits to be resumed or dropped. Until then it stays in storage.
let job = newJob();
let earlier = history.state?.job || attempt(() => JSON.parse(localStorage.getItem(STORE)));
let entry = history.state?.entry || 0;
if (!earlier?.steps?.length || (earlier.isKept && !history.state)) earlier = null;
if (earlier?.version === version && history.state) [job, earlier] = [earlier, null];

function remember() {
  attempt(() => history.replaceState({entry, job: earlier || job}, ""));
  attempt(() => localStorage.setItem(STORE, JSON.stringify(earlier || job)));
}

// The history's entries only count steps. So no answer that was taken back can return.
function addEntry() {
  attempt(() => history.pushState({entry: ++entry}, ""));
}

function change(values) {
  Object.assign(job, {isKept: false}, values);
  remember();
}

function take(step) {
  addEntry();
  job.id ||= Date.now().toString(36) + Math.random().toString(36).slice(2, 6);
  change({steps: [...job.steps, {...step, time: stamp(new Date())}]});
}

function undo() {
  change({steps: job.steps.slice(0, -1), cure: null});
}

function resume() {
  [job, earlier] = [earlier, null];
  while (entry < Math.min(job.steps.length, MOST_ENTRIES)) addEntry();
  remember();
}

function setAside() {
  [job, earlier] = [newJob(), job.isKept ? null : job];
  remember();
}

function dropEarlier() {
  earlier = null;
  remember();
}

addEventListener("popstate", event => {
  const before = entry;
  entry = event.state?.entry || 0;
  if (entry >= before) remember();
  else if (earlier?.version === version) resume();
  else if (job.steps.length) undo();
  else history.back();
  show();
});

// The local time with its offset, as in 2025-03-01T14:05:09+01:00.
function stamp(date) {
  const east = -date.getTimezoneOffset();
  const clock = milliseconds => new Date(milliseconds).toISOString();
  const offset = (east < 0 ? "-" : "+") + clock(Math.abs(east) * 60000).slice(11, 16);
  return clock(date.getTime() + east * 60000).slice(0, 19) + offset;
}
