// One feature, which numbers the rows from 1, and one split in each tree.
const rows = range(data.y.length);
const [lowest, highest] = [Math.floor(Math.min(0, ...data.y)), Math.ceil(Math.max(10, ...data.y))];
const stride = Math.ceil((highest - lowest) / 50);
const targets = data.y.map((y, row) => dial(`Target ${row + 1}`, steps(lowest, highest, stride), y, draw));
const rate = dial("Learning rate", steps(0.1, 1, 0.1), 1, draw);
const penalty = dial("Penalty λ", steps(0, 5), 0, draw);
const rounds = dial("Rounds", steps(1, 30), 2, draw);

function boost(y) {
  const answer = (part) => sum(part) / (part.length + penalty.value);
  const term = (part) => sum(part) * answer(part);
  const gains = [];
  let predictions = y.map(() => mean(y));
  for (let round = 0; round < rounds.value; round++) {
    const residuals = y.map((target, row) => target - predictions[row]);
    const splits = rows.slice(1).map((cut) => {
      const sides = [residuals.slice(0, cut), residuals.slice(cut)];
      return { cut, sides, gain: sum(sides.map(term)) - term(residuals) };
    });
    const { cut, sides, gain } = splits.reduce((best, split) => (split.gain > best.gain + 1e-12 ? split : best));
    // As in XGBoost, a tree that gains nothing stays one leaf.
    const isSplit = gain > 1e-6;
    if (isSplit) gains.push(gain);
    predictions = predictions.map((old, row) => old + rate.value * answer(isSplit ? sides[Number(row >= cut)] : residuals));
  }
  return { gains, predictions };
}

const [picture, bars] = [element("div"), live("bars")];
const importances = element("p", { id: "importances", class: "result" });
main.append(
  dials(...targets, rate, penalty, rounds),
  panels(
    panel("The fit", picture, key(swatch("ink"), "target, ", swatch("mdi", "—"), "prediction")),
    panel("Gain, and what it stands for", bars, importances),
  ),
);

function draw() {
  const y = targets.map((target) => target.value);
  const { gains, predictions } = boost(y);
  const fit = plot({
    label: `The predictions: ${predictions.map((value) => fixed(value, 2)).join(", ")}`,
    xTicks: steps(0.5, y.length + 0.5, 0.5),
    xWords: (x) => (Number.isInteger(x) ? x : ""),
    yTicks: [lowest, (lowest + highest) / 2, highest],
    xTitle: "x",
  });
  const staircase = predictions.flatMap((value, row) => [0.5, 1.5].map((edge) => [row + edge, value]));
  fit.draw(fit.line(staircase, "mdi"), ...y.map((target, row) => fit.dot(row + 1, target, "ink", 4.5)));
  picture.replaceChildren(fit.node);

  const [before, after] = [y.map(() => mean(y)), predictions].map((guesses) => sum(y.map((target, row) => (target - guesses[row]) ** 2)));
  const totals = [
    { name: "Squared error at the start", value: before, color: "line" },
    { name: "Squared error removed", value: before - after, color: "line" },
    { name: "Total gain", value: sum(gains), color: "mdi" },
  ];
  bars.replaceChildren(...barChart(totals.map((total) => ({ ...total, written: fixed(total.value, 2) }))));
  importances.textContent = `Splits: ${gains.length}. Mean gain: ${fixed(gains.length && mean(gains), 2)}.`;
}
draw();
