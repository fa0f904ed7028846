bucket:
  - ask: How mixed is this bucket?
    figure: A bucket of
    text:
      - Take a fruit without looking, and put it back. Take another.
      - What is the chance that the two differ?
    notes: Give pairs a few minutes to list the draws. Some will forget that the first fruit goes back. A tree sorts rows into ever purer buckets, so we need a measure of mixing.
  - title: That chance is the Gini impurity
    figure: The draws differ in
    text: ["{{Each tile is one pair}} {{this bucket's Gini impurity is}}"]
    notes: Count the tiles with the class. The diagonal is the same fruit drawn twice.
gini:
  - title: It is quicker to count the matches
    text:
      - "{{Work out each class's share}}"
      - "{{Square the shares}} {{That is the chance of a match}}"
      - "{{Subtract from one}} {{That is the chance of differing}}"
      - G = 1 − (p₁² + p₂² + …)
    notes: Work the bucket again on the board in these three steps, and get the same fraction. The squares are the two blocks of matching tiles on the last slide.
other-buckets:
  - ask: Which bucket is the most mixed, and which the least?
    text: ["Use only bananas and apples, as many as you like."]
    notes: Let students try the interactive bucket of chapter 1 on their phones. Then have them double each fruit.
  - title: An even mix is the most impure
    figure: Impurity peaks at an even mix
    text: ["{{A bucket with one class only}}"]
    notes: "Only the shares matter, not the size. {{Two fruit that happen to match}} So a tree can reach purity just by making its buckets small."
gini-in-brief:
  - ask: Draw two fruit. How often do they differ?
    figure: A bucket of
    text: ["Put the first back before you take the second."]
    notes: Take a few guesses. A tree sorts rows into ever purer buckets, and this chance is how it measures mixing.
  - title: That chance is the Gini impurity
    figure: The draws differ in
    text: ["{{Each tile is one pair}} {{this bucket's Gini impurity is}}", "A pure bucket, of one kind of fruit, scores zero."]
    notes: Open the interactive bucket, and ask whether anyone can make it more mixed than this.
