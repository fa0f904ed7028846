// The playground's controls and bars, and the address that holds its settings.
const LAST_SAMPLE = 999_999;
const controls = Object.fromEntries(
  Object.entries(SETTINGS).map(([name, { label, options, words }]) => [name, dial(label, options, DEFAULTS[name], update, words)]),
);
let sample = 1;
const current = () => ({ ...Object.fromEntries(Object.entries(controls).map(([name, { value }]) => [name, value])), sample });

function set(changes) {
  for (const [name, control] of Object.entries(controls)) control.value = changes[name] ?? DEFAULTS[name];
  update();
}

// Only a value that a slider offers is taken, so no address can ask for a million rows.
function readAddress() {
  const asked = new URLSearchParams(location.search);
  const number = Number(asked.get("sample"));
  sample = Number.isInteger(number) && number >= 1 && number <= LAST_SAMPLE ? number : 1;
  const offered = (name) => SETTINGS[name].options.find((option) => String(option) === asked.get(name));
  set(Object.fromEntries(Object.keys(SETTINGS).map((name) => [name, offered(name)])));
}

// Every setting is written, so that an old link survives a change of the defaults.
function writeAddress() {
  history.replaceState(null, "", `?${new URLSearchParams(current())}${location.hash}`);
}

// A drag fires more events than a phone can grow forests, so only the latest one counts.
let isWaiting = false;
function update() {
  if (isWaiting) return;
  isWaiting = true;
  setTimeout(() => {
    isWaiting = false;
    draw(current());
  });
}

const presetButtons = PRESETS.map(({ name, changes }) => button(name, () => set(changes)));
const newSample = button("Draw a new sample", () => {
  sample = (sample % LAST_SAMPLE) + 1;
  update();
});
const story = element("p", { class: "story", "aria-live": "polite" });
const [byMdi, byShuffling] = ["mdi", "permutation"].map((name) => element("div", { class: name, "aria-live": "polite" }));
const [shuffledIn, score] = [key(), element("p", { class: "key score" })];
const settingsGrid = dials(...Object.values(controls), { node: actions(newSample) });
const playground = document.querySelector(".fi-playground");
playground.replaceChildren(
  element(
    "div",
    { class: "stack" },
    element("div", { class: "row actions presets", role: "group", "aria-label": "Presets" }, ...presetButtons),
    element(
      "div",
      { class: "measures" },
      panel("MDI", key("Share of the total, from the training set"), byMdi),
      panel("Permutation", shuffledIn, byShuffling),
    ),
    story,
    settingsGrid,
    score,
  ),
);
// Not at each step of a drag: Safari allows a page only so many changes of its address.
settingsGrid.addEventListener("change", writeAddress);
for (const node of [...presetButtons, newSample]) node.addEventListener("click", writeAddress);

function tell(preset, result) {
  if (!preset) {
    const names = Object.keys(result.mdi);
    const leaders = names.filter((name) => fixed(result.mdi[name]) === fixed(Math.max(...Object.values(result.mdi))));
    const clear = names.filter((name) => result.permutation[name].interval[0] > 0);
    return [
      element("b", {}, "Your own settings. "),
      `Highest MDI: ${leaders.join(", ")}. Permutation importance with its whole interval above zero: ${clear.join(", ") || "no feature"}.`,
    ];
  }
  const link = element("a", { href: `../notebooks/${preset.chapter}.html` }, `Chapter\u00a0${parseInt(preset.chapter, 10)} explains.`);
  const exception = preset.holds(result) ? "" : "This sample is a rare exception. Usually: ";
  return [element("b", {}, `${preset.name}. ${exception}`), `${preset.sentence} `, link];
}

function draw(settings) {
  const result = experiment(settings);
  const preset = PRESETS.find(({ changes }) => Object.entries({ ...DEFAULTS, ...changes }).every(([name, value]) => settings[name] === value));
  presetButtons.forEach((node, place) => press(node, PRESETS[place] === preset));
  story.replaceChildren(...tell(preset, result));

  const color = (name, measure) => (name === "noise" ? "noise" : measure);
  const shares = Object.entries(result.mdi).map(([name, value]) => ({ name, value, color: color(name, "mdi") }));
  const rises = Object.entries(result.permutation).map(([name, rise]) => ({ name, ...rise, color: color(name, "permutation") }));
  byMdi.replaceChildren(...barChart(shares, [1]));
  // A scale that shrank to fit would make luck look large.
  byShuffling.replaceChildren(...barChart(rises, [-0.02, 0.25]));
  shuffledIn.textContent = `Rise in Brier score, on the ${SETTINGS.training.words(settings.training)}`;
  score.textContent =
    `Sample ${settings.sample}. On ${TEST_ROWS.toLocaleString("en")} test rows, these ${TREES} trees have a Brier score of ` +
    `${fixed(result.loss)}, and the baseline has ${fixed(result.baselineLoss)}. Lower is better.`;
}
readAddress();
// Back from a heading changes the address, and loads nothing.
addEventListener("popstate", readAddress);
// Back from another page may put old values into the sliders, after this script has run.
addEventListener("pageshow", readAddress);
