copies:
  - ask: Add an exact copy of the strong feature. What happens?
    table: "def three_measures"
    text: ["Guess the new row for `strong`, by each measure.", "`dropped` is what a refitted forest loses without the feature."]
    notes: The target is made of a strong feature and a weaker one, and the model is a forest. Collect a guess for each column.
  - title: Copies hide each other
    table: "paired = three_measures"
    text: ["{{The world has not changed}}"]
    notes: "{{tie at every split}} {{the copy still steers}} {{A refitted forest still has the copy}} Ask what would happen to someone who threw away every feature that costs nothing to drop."
groups:
  - ask: How would you measure the pair?
    text: ["Could you add up their two permutation importances?"]
    notes: Take a vote, and ask for other ideas.
  - title: Shuffle correlated features as a group
    table: "together = permutation_importance"
    text: ["{{much as `strong` got}}", "Adding up gives too little here. {{Each was measured while}}"]
    notes: "One shuffle moves both features, so each row gets both values from one other row. Compare the two separate importances. {{They add up to}}"
