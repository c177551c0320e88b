// A job's record, as lines for people and as the rows that records/saved_jobs.py reads.
const shortTime = time => time.slice(0, 16).replace("T", " ");
const partName = ({id, name}) => (name ? `${name} (${id})` : id);

// The parts that were replaced. One was faulty if that cleared the fault, or if the tests showed it.
function partsOf(job) {
  const parts = new Map();
  for (const step of [...stepsOf(job, "part"), ...(job.cure ? [job.cure] : [])]) {
    const isFaulty = step.answer === "gone" || step.faulty || parts.get(step.id)?.isFaulty;
    parts.set(step.id, {...step, isFaulty});
  }
  return [...parts.values()];
}

function outcomeOf(job) {
  if (partsOf(job).some(part => part.answer === "gone")) return "Fault cleared";
  return stepsOf(job, "finish")[0]?.said || "Not finished";
}

const leftToReplace = job => (job.cure ? "" : stepsOf(job, "finish")[0]?.left);

// Each line is a label, and the pieces of its text.
function recordLines(job) {
  const symptom = symptomOf(job);
  const parts = partsOf(job).map(part => [
    "Replaced",
    partName(part),
    part.answer === "gone" ? ", and the fault was gone" : ", and the fault stayed",
  ]);
  const steps = job.steps.filter(step => step.kind === "test" || step.kind === "part");
  return [
    ["Equipment", job.title],
    ["Symptom", symptom.id === null ? "Not stated" : symptom.name],
    ["Started", shortTime(job.steps[0].time)],
    ["Ended", shortTime(job.steps[job.steps.length - 1].time)],
    ...steps.map(step => [`At ${step.time.slice(11, 16)}`, ...stepPieces(step)]),
    ...(parts.length ? parts : [["Replaced", "Nothing"]]),
    ["Outcome", outcomeOf(job)],
    ...(leftToReplace(job) ? [["Still to replace", leftToReplace(job)]] : []),
    ...(job.note.trim() ? [["Note", job.note.trim()]] : []),
  ];
}

function stepPieces(step) {
  const setting = step.set ? ` (with ${step.set.map(pair => pair.join("=")).join(", ")})` : "";
  return [step.kind === "part" ? partName(step) : step.name, setting, " – ", step.said];
}

// The results as `diagnose` takes them.
function observed(job) {
  return job.steps.flatMap(step => {
    if (step.answer === "stays" && step.kind === "part") return [`${step.id}=replaced`];
    if (step.kind !== "test") return [];
    const setting = step.set ? [["occasion", "new"], ...step.set] : [];
    return [...setting, [step.id, step.answer]].map(pair => pair.join("="));
  });
}

function recordRows(job) {
  const parts = partsOf(job);
  const saved = new Date().toISOString();
  return (parts.length ? parts : [{}]).map(part => ({
    job: job.id,
    time: job.steps[0].time,
    ended: job.steps[job.steps.length - 1].time,
    saved,
    equipment: job.title,
    symptom: symptomOf(job).id,
    outcome: outcomeOf(job),
    component: part.isFaulty ? part.id : "",
    replaced: part.id,
    description: part.name,
    to_replace: leftToReplace(job),
    results: observed(job).join("; "),
    note: job.note.trim(),
    plan: job.version,
  }));
}

// An apostrophe keeps a spreadsheet from running a cell. diagsim's reader takes it off again.
const cell = value => `"${(value ?? "").replace(/^(?='*[=+\-@\t\r])/, "'").replaceAll('"', '""')}"`;

function save(job) {
  const rows = recordRows(job);
  const lines = [Object.keys(rows[0]), ...rows.map(row => Object.values(row).map(cell))];
  const file = new Blob(["\ufeff", ...lines.map(line => `${line.join(",")}\r\n`)], {type: "text/csv"});
  const download = `job-${job.steps[0].time.slice(0, 10)}-${job.id}.csv`;
  Object.assign(document.createElement("a"), {href: URL.createObjectURL(file), download}).click();
  return download;
}

// The newer clipboard interface is closed to a file that a phone opens from a mail.
function copy(element) {
  getSelection().selectAllChildren(element);
  return document.execCommand("copy");
}
