forecasters:
  - ask: Which matters more, cloud or pressure?
    table: "days = pd.DataFrame"
    text: ["{{One forecaster says}} {{Another says so whenever}}"]
    notes: Give each forecaster to half of the class. Each half counts its errors, and then argues for its feature.
  - title: Equally good models can rank in opposite ways
    table: 'rises = pd.DataFrame(index="trusts'
    text: ["{{The two forecasters are equally good}} {{each ranking is true of its forecaster}}"]
    notes: The table has the rise in each forecaster's error rate. This is the Rashomon effect. Show the slider of chapter 21, where the importances trade places while the loss hardly moves.
how-sure:
  - ask: Would other patients give the same ranking?
    table: "start = study(forest()"
    text: ["These are a forest's leading permutation importances, on a table of diabetes patients.", "Which places would you bet on?"]
    notes: To find out, we draw a bootstrap sample, fit on it, and measure on the rows that were left out. We do that many times.
  - title: Report only the places that hold
    figure: Two features share the lead
    text: ["We resample the patients, and rank again.", "{{so these patients cannot tell us}}"]
    notes: "Read across a row of the grid. Each pair writes the two sentences that it would report. Either of the top two features may lead. {{But the two hold the first two places}} {{Every sample here comes from}}"
