x1-and-x2:
  - title: Two features can be equally good
    figure: With clean labels
    text: ["{{`x1` has nine cut points}}", "{{Both can separate the classes}}"]
    notes: "{{In the figure, the circles}} {{The winner takes all}}"
  - ask: Swap a few labels. Is it still a tie?
    text: ["In order of `x1`, the labels are now {{swapped}}.", "`x2` can only cut in the middle. `x1` can cut anywhere."]
    notes: Have half of the class score the middle cut, and the other half look for a better one.
  - title: Now the feature with more cut points wins
    figure: With swapped labels
    text: ["Did `x1` find a real pattern, or did it just get more tries?"]
    notes: "{{`x2` is stuck with}} {{That is after row}} {{`x1` can search}} {{Its best cut is after row}} Leave the question open. The cards will show how often luck does as well."
cards:
  - ask: Deal the cards. How good is the best cut?
    text: ["Shuffle ten cards, five of them red, and deal them in a row. The colour is the label.", "Feature `x1` is a card's place, so it can cut anywhere. Feature `x2` is the card's half of the row, so it can only cut in the middle.", "Find each feature's best impurity decrease."]
    notes: The shuffle makes both features meaningless. To save time, the best cut is always at a change of colour. Tally the pairs' results on the board. Without cards, use the interactive cut of chapter 5.
  - title: More tries win, even when there is nothing to find
    figure: On meaningless labels
    text: ["Here is every possible deal. {{labellings, `x1` wins}}"]
    notes: Compare the class's tally with this one. Ask why x2 never wins. Its only cut is one of those of x1.
fair-contest:
  - ask: Was the game rigged?
    text: ["`x1` had the cut of `x2` among its own, so it could not lose.", "Take noise features that are unrelated to each other. Do more values still gain more?"]
    notes: Take a vote. Noise is a feature that is independent of the label and of the other features.
  - title: Cardinality helps in a fair contest too
    figure: The more values noise has
    text: ["A feature's cardinality is its number of distinct values.", "{{A tree keeps each feature's best cut, so}}"]
    notes: "The line for one fixed cut is what luck gives with no search. The band shows how far luck could have moved each mean. {{With two values, noise gains}} {{values it gains}}"
luck-by-size:
  - title: A fixed cut's luck pays small and large nodes alike
    text: ["By luck, one fixed cut of n rows gains G / (n − 1) on average, where G is their Gini impurity.", "MDI multiplies that by the node's share of the rows, which grows with n.", "So for equally mixed nodes, the size nearly cancels."]
    notes: "Each small node earns little, but they add up. {{The search multiplies that luck}} {{And a deep tree has a great many}}"
lucky-cuts:
  - ask: Neither feature means anything. Which one wins?
    text: ["Ten rows, five of each class, get their labels at random.", "Feature `x1` has ten values, so a tree can cut it in nine places. `x2` has two values, and can only be cut in the middle.", "The tree keeps the cut that removes the most impurity."]
    notes: Open the interactive cut, and ask how often x2 will have won after a hundred shuffles. Then shuffle.
  - title: More values, more chances to be lucky
    figure: On meaningless labels
    text: ["{{labellings, `x1` wins}}"]
    notes: Here x2 cannot win, because its cut is one of those of x1. Chapter 5 goes on to unrelated features, and the one with more values still usually wins. A deep tree has a great many such lucky splits.
