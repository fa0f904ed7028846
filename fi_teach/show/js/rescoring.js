// The rows are in the feature's order, so a cut is just a number of rows to its left.
// Each row has two tosses: one for its own label, and one for a fresh label.
const n = data.tosses[0].length;
const cuts = steps(1, n - 1);
let tosses = data.tosses;
let earlier = [];

const labelsFrom = (tossed) => tossed.map((toss, row) => Number(toss < 0.5 + (row < n / 2 ? -1 : 1) * effect.value));

// Each node predicts the share of class 1 among its own rows. The Brier score is doubled.
function decrease(own, judged, cut) {
  const loss = (from, to) => {
    const predicted = mean(own.slice(from, to));
    return (2 * sum(judged.slice(from, to).map((label) => (label - predicted) ** 2))) / n;
  };
  return loss(0, n) - loss(0, cut) - loss(cut, n);
}

function bestCut(own) {
  const gains = cuts.map((cut) => decrease(own, own, cut));
  const most = Math.max(...gains);
  return cuts[gains.findIndex((gain) => gain > most - 1e-12)];
}

function scores(tossed, cut) {
  const [own, fresh] = tossed.map(labelsFrom);
  const at = cut ?? bestCut(own);
  return [own, fresh].map((judged) => decrease(own, judged, at));
}

function drawTables(count) {
  for (let table = 0; table < count; table++) {
    earlier.push(scores(tosses));
    tosses = range(2).map(() => range(n).map(() => Math.random()));
  }
  cutAtBest();
}
function cutAtBest() {
  cut.value = bestCut(labelsFrom(tosses[0]));
  draw();
}
function startAgain() {
  earlier = [];
  cutAtBest();
}

const effectWords = (by) => (by ? `${percent(0.5 - by)} against ${percent(0.5 + by)}` : "none");
const effect = dial("Real effect", steps(0, 0.5, 0.1), 0, startAgain, effectWords);
const cut = dial("Cut after row", cuts, 1, draw);
const strips = element("div", { id: "labels" });
const [now, average, averageTitle] = [live("now"), live("average"), element("span", { id: "tables" })];
main.append(
  strips,
  dials(cut, effect),
  actions(button("Best cut", cutAtBest), button("New table", () => drawTables(1)), button("200 tables", () => drawTables(200))),
  panels(panel("Decrease from this cut", now), panel(averageTitle, average)),
  key(swatch("first", "■"), "class 0, ", swatch("second", "■"), "class 1. A real effect makes class 1 rarer in the left half than in the right."),
);

function strip(title, labels) {
  const at = (row) => `${(100 * row) / n}%`;
  const marks = labels.map((label, row) =>
    element("rect", { x: at(row + 0.08), width: at(0.84), y: label ? 3 : 16, height: 13, fill: `var(--${label ? "second" : "first"})` }),
  );
  const line = element("line", { x1: at(cut.value), x2: at(cut.value), y1: 0, y2: 32, stroke: "var(--ink)", "stroke-width": 2.5 });
  const picture = { role: "img", "aria-label": labels.join(" "), style: "height: 32px; max-width: none" };
  return [key(title), element("svg", picture, ...marks, line)];
}

function scoreBars([own, fresh], reach) {
  const rows = [
    { name: "On its own rows (MDI)", value: own, color: "mdi" },
    { name: "On fresh rows", value: fresh, color: "line" },
    { name: "Their mean (unbiased MDI)", value: (own + fresh) / 2, color: "unbiased" },
  ];
  return barChart(rows, reach);
}

function draw() {
  const [own, fresh] = tosses.map(labelsFrom);
  strips.replaceChildren(...strip("Its own rows, which choose the cut", own), ...strip("Fresh rows", fresh));
  const tables = [...earlier, scores(tosses)];
  const means = [0, 1].map((kind) => mean(tables.map((table) => table[kind])));
  // One scale for both panels, which holds still while the cut moves.
  const reach = [...means, ...cuts.flatMap((at) => scores(tosses, at))];
  now.replaceChildren(...scoreBars(scores(tosses, cut.value), reach));
  average.replaceChildren(...scoreBars(means, reach));
  averageTitle.textContent = `Best cut, mean of ${tables.length === 1 ? "1 table" : `${tables.length} tables`}`;
}
cutAtBest();
