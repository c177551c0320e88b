// What is on the screen follows from the job alone.
const view = document.getElementById("screen");
const DEAF_MS = 500; // A second tap within this time is a slip of the finger.

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

// A user's text keeps its own direction, and cannot turn the words around it.
const own = text => text && make("bdi", {}, text);
const say = (...pieces) => make("p", {}, ...pieces);
const quiet = (...pieces) => make("p", {className: "quiet"}, ...pieces);
const heading = (...pieces) => make("h2", {id: "heading", tabIndex: -1, dir: "auto"}, ...pieces);
const subheading = text => make("h3", {}, text);
const row = (...buttons) => make("div", {className: "row"}, ...buttons);
const list = (tag, id, items) => make(tag, {id}, items.map(item => make("li", {}, item)));
const partAt = at => ({id: plan.parts[at][0], name: plan.parts[at][1]});
const whole = (...pieces) => make("span", {className: "whole"}, ...pieces);
const named = ({id, name}) => (name ? [own(name), " ", whole("(", own(id), ")")] : [own(id)]);
const joined = items => items.flatMap((item, at) => [at && "; ", ...item]);
const remarks = node => (node.remarks || []).map(at => say(plan.texts[at]));

function button(text, action, properties = {}) {
  function onclick() {
    view.disabled = true;
    setTimeout(() => (view.disabled = false), DEAF_MS);
    action();
    show();
  }
  return make("button", {type: "button", dir: "auto", onclick, ...properties}, text);
}

function symptomScreen() {
  const choices = plan.symptoms.map(each => button(each.name, () => take({kind: "symptom", ...each})));
  const search = make("input", {type: "search", dir: "auto", oninput() {
    const words = search.value.toLowerCase().split(/[\s_]+/);
    choices.forEach((choice, at) => {
      const {id, name} = plan.symptoms[at];
      choice.hidden = id !== null && !words.every(word => name.toLowerCase().includes(word));
    });
  }});
  return [
    heading("What is wrong?"),
    choices.length > 10 && make("label", {}, "Search", search),
    make("div", {id: "answers", className: "row column"}, choices),
  ];
}

function howTo({test, inputs, anew}) {
  const values = (inputs || []).map(([wire, value]) => whole(own(wire), " = ", own(value)));
  const lead = anew ? make("b", {}, "First change the inputs") : "Inputs";
  return [
    inputs && make("p", {className: "inputs"}, lead, ": ", joined(values.map(each => [each]))),
    make("p", {dir: "auto", className: "instruction"}, plan.tests[test].how),
  ];
}

function testScreen(node) {
  const {id, name, outcomes} = plan.tests[node.test];
  const answer = values => () => take({kind: "test", id, name, ...values});
  const answers = outcomes.map(([outcome, said], at) =>
    button(said, answer({answer: outcome, said, set: node.anew && node.inputs, to: node.to[at]}), {
      className: {pass: "good", fail: "bad"}[outcome] || "value",
    }),
  );
  return [
    quiet(`Test ${stepsOf(job, "test").length + 1}`, id !== name && [" · ", own(id)]),
    heading(name),
    ...howTo(node),
    make("div", {id: "answers", className: "row"}, answers),
    row(button("Cannot run this", answer({answer: "skip", said: "Could not be run", to: node.skip}))),
    ...remarks(node),
  ];
}

function replaceScreen(node) {
  const [part, ...others] = node.replace.map(partAt);
  const answer = values => () => take({kind: "part", ...part, faulty: node.faulty, ...values});
  return [
    quiet("Next step"),
    heading("Replace ", named(part)),
    stepsOf(job, "part").some(step => step.id === part.id) &&
      say("You have replaced this already. Check its connections first, and then the new unit."),
    ...remarks(node),
    say("Then try the equipment again."),
    row(
      button("The fault is gone", answer({answer: "gone", said: "Replaced, fault gone"}), {className: "good"}),
      button("The fault stays", answer({answer: "stays", said: "Replaced, fault stayed", to: node.stays}), {className: "bad"}),
    ),
    ...(others.length ? [subheading("Likely to be next, if it stays"), list("ol", "suspects", others.map(named))] : []),
  ];
}

function suspectList(node, title) {
  const items = node.suspects.map(([at, chance]) => [...named(partAt(at)), `: ${plan.texts[chance]}`]);
  if (!items.length) return [];
  const more = node.others && quiet(`There are ${node.others.toLocaleString("en")} more.`);
  return [subheading(title), list("ol", "suspects", items), more];
}

function soundScreen(node) {
  return [
    quiet("Result"),
    heading("No fault found"),
    say(
      stepsOf(job, "part").length ? "No test shows another fault. " : "No test shows a fault. ",
      "If the trouble is still there, ",
      node.suspects.length && "look at what the tests have not cleared. Or ",
      "it may come and go, or lie in something that this plan leaves out, such as a connection.",
    ),
    ...suspectList(node, "Not cleared"),
    row(finishButton("Finish the job", "No fault found", "good"), againButton()),
  ];
}

function clueCard(clue) {
  const {name, outcomes} = plan.tests[clue.test];
  const readings = clue.points.map(([outcome, parts]) =>
    say(make("b", {}, own(outcomes[outcome][1])), " points to ", joined(parts.map(at => named(partAt(at)))), "."),
  );
  return make("div", {className: "panel clue"}, make("h3", {dir: "auto"}, name), howTo(clue), readings);
}

function endScreen(node) {
  const clues = (node.clues || []).filter(clue => !isUnavailable(job, clue.test));
  const canStartOver = job.steps.filter(step => step.kind === "part" || step.kind === "again").pop()?.kind === "part";
  const options = observed(job).map(each => `--observed='${each.replaceAll("'", "'\\''")}'`);
  const {id} = symptomOf(job);
  if (id !== null) options.unshift(`--symptom='${id.replaceAll("'", "'\\''")}'`);
  return [
    quiet("Result"),
    heading(node.suspects.length ? "The steps end here" : "No known fault gives these results"),
    !node.suspects.length && say("Go back and check them. If they are right, the fault lies outside this plan."),
    canStartOver && say("There may be another fault. Testing again from the start looks for it, and keeps your record."),
    canStartOver && row(againButton("good")),
    ...suspectList(node, "The suspects"),
    clues.length ? subheading("Tests that tell them apart") : node.suspects.length && say("Check them in this order."),
    ...clues.map(clueCard),
    row(finishButton("Finish the job", "Fault not cleared", "value")),
    node.suspects.length && make("details", {},
      make("summary", {className: "quiet"}, "To go on at a computer"),
      say("Give diagsim diagnose the scenario and these options:"),
      make("code", {id: "options"}, options.join(" ")),
    ),
  ];
}

const finishButton = (text, said, className = "") =>
  button(text, () => take({kind: "finish", said}), {className});
const againButton = (className = "") =>
  button("Test again from the start", () => take({kind: "again", to: symptomOf(job).to}), {className});

// The record, with the buttons that keep it. `refresh` shows a change without a new screen.
function recordOf(job) {
  const record = make("div", {id: "record", className: "panel"});
  const status = make("p", {id: "status", role: "status"});
  function refresh(message = "") {
    status.textContent = message;
    record.replaceChildren(...recordLines(job).map(([label, ...pieces]) =>
      make("div", {}, make("b", {}, `${label}: `), pieces.map(own))));
  }
  function kept(message) {
    job.isKept = true;
    remember();
    status.textContent = message;
  }
  refresh();
  const buttons = row(
    make("button", {className: "good", onclick: event => event.detail > 1 || kept(`Sent to your downloads as ${save(job)}.`)}, "Save the record"),
    make("button", {onclick() {
      if (copy(record)) kept("Copied.");
      else status.textContent = "The record is selected. Copy it from there.";
    }}, "Copy"),
  );
  return {refresh, elements: [record, buttons, status]};
}

function recordScreen() {
  const {refresh, elements} = recordOf(job);
  const note = make("textarea", {id: "note", dir: "auto", rows: 2, value: job.note, oninput() {
    change({note: note.value});
    refresh();
  }});
  return [
    heading("The job’s record"),
    stepsOf(job, "finish").length && make("label", {}, "If replacing another part cleared the fault, which?", cureChoice(refresh)),
    make("label", {}, "Note", note),
    ...elements,
  ];
}

function cureChoice(refresh) {
  const parts = plan.parts.map((_, at) => partAt(at));
  const options = parts.map(part => make("option", {selected: part.id === job.cure?.id}, partName(part)));
  const choice = make("select", {id: "cure", onchange() {
    const part = parts[choice.selectedIndex - 1];
    change({cure: part ? {...part, answer: "gone"} : null});
    refresh();
  }}, make("option", {selected: !job.cure}, "None"), options);
  return choice;
}

function earlierScreen() {
  const fresh = button("Start a new job", dropEarlier);
  const warning = !earlier.isKept && quiet("A new job drops this one, whose record has not been saved.");
  if (earlier.version !== version) {
    return [
      heading("The plan has changed"),
      say("Your job was begun on an earlier plan, so it cannot go on. This is its record so far."),
      ...recordOf(earlier).elements,
      row(fresh),
    ];
  }
  return [
    heading(isFinished(earlier) ? "A record has not been saved" : "A job is under way"),
    say(`It was started on ${shortTime(earlier.steps[0].time)}.`),
    row(button("Resume", resume, {className: "good"}), fresh),
    warning,
    trail(earlier),
  ];
}

function trail(job) {
  const symptom = symptomOf(job);
  const steps = job.steps.filter(step => step.kind === "test" || step.kind === "part");
  return make("div", {className: "quiet"},
    symptom?.id && say("Symptom: ", own(symptom.name)),
    list("ol", "trail", steps.map(step => stepPieces(step).map(own))),
  );
}

function jobScreen() {
  if (!symptomOf(job)) return symptomScreen();
  const node = !isFinished(job) && nodeOf(job);
  const screen = !node ? recordScreen : "test" in node ? testScreen : node.replace ? replaceScreen : node.sound ? soundScreen : endScreen;
  const disabled = !job.steps.length;
  const left = node.replace && partName(partAt(node.replace[0]));
  const buttons = [
    button("Back", undo, {disabled}),
    (screen === testScreen || screen === replaceScreen) && button("Stop here", () => take({kind: "finish", said: "Fault not cleared", left}), {disabled}),
    button("New job", setAside, {disabled}),
  ];
  return [...screen(node), make("nav", {className: "row"}, buttons), node && trail(job)];
}

function show() {
  view.replaceChildren(...(earlier ? earlierScreen() : jobScreen()).filter(Boolean));
  document.body.className = view.querySelector("#record") ? "recording" : "";
  document.getElementById("heading").focus({preventScroll: true});
  scrollTo(0, 0);
}

history.scrollRestoration = "manual";
show();
