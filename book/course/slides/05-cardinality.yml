x1-and-x2:
  - title: Two features can be equally good
    figure: With clean labels
    text: ["{{`x1` has nine cut points}}", "A feature's number of distinct values is its cardinality."]
    notes: "{{In the figure, the circles}} {{Both can separate the classes}} {{The winner takes all}}"
  - ask: Swap a few labels. Is it still a tie?
    text: ["In order of `x1`, the labels are now {{swapped}}.", "`x2` can only cut in the middle. `x1` can cut anywhere."]
    notes: Have half of the class score the middle cut, and the other half look for a better one.
  - title: The feature with more cut points wins
    figure: With swapped labels
    text: ["Did `x1` find a real pattern, or did it just get more tries?"]
    notes: "{{That is after row}} {{Its best cut is after row}} Leave the question open. Shuffled labels will settle it."
cards:
  - ask: Deal the cards. How good is the best cut?
    text: ["Shuffle ten cards, five of them red, and deal them in a row.", "`x2` may only cut in the middle. `x1` may cut anywhere.", "Find each feature's best impurity decrease."]
    notes: The colour is the label, and the shuffle makes both features meaningless. Tally the pairs' results on the board. Without cards, use the interactive cut of chapter 5.
  - title: More tries win, even when there is nothing to find
    figure: On meaningless labels
    text: ["{{labellings, `x1` wins}}"]
    notes: Compare the class's tally with this one, which has every possible deal. Ask why x2 never wins. Its only cut is one of those of x1.
fair-contest:
  - ask: Was the game rigged?
    text: ["`x1` had the cut of `x2` among its own, so it could not lose.", "Take noise features that are unrelated to each other. Do more values still gain more?"]
    notes: Take a vote. Noise is a feature that is independent of the label and of the other features.
  - title: Cardinality helps in a fair contest too
    figure: The more values noise has
    text: ["{{A tree keeps each feature's best cut, so}}"]
    notes: "The line for one fixed cut is what luck gives with no search. The band shows how far luck could have moved each mean. {{values it gains}}"
  - title: Luck is largest in small nodes
    text: ["By luck, one fixed cut of n rows gains G / (n − 1) on average, where G is their Gini impurity.", "MDI multiplies that by the node's share of the rows, which grows with n.", "So a small node earns about as much by luck as a large one, if they are equally mixed."]
    notes: "{{The search adds more in a large node}} {{And a deep tree has a great many}}"
lucky-cuts:
  - ask: Neither feature means anything. Which one wins?
    text: ["Ten rows get their labels at random.", "`x1` has ten values, so a tree can cut it in nine places. `x2` has two values, and one cut.", "The tree keeps the cut that removes the most impurity."]
    notes: Open the interactive cut, and ask how often x2 will have won after a hundred shuffles. Then shuffle.
  - title: More values, more chances to be lucky
    figure: On meaningless labels
    text: ["{{labellings, `x1` wins}}"]
    notes: Here x2 cannot win, because its cut is one of those of x1. Chapter 5 goes on to unrelated features, and the one with more values still usually wins. A deep tree has a great many such lucky splits.
