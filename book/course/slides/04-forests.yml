forests:
  - title: Each tree of a forest gets its own sample of the rows
    figure: A bootstrap sample repeats
    text: ["{{A row that was drawn twice}}"]
    notes: "This is the bootstrap. The trees differ in a second way too. {{At each node, the tree may choose}}"
  - ask: What is the importance of a, in this forest?
    text: ["Here is the impurity that features a and b remove in each of two trees:", "First tree: {{tree_1}}", "Second tree: {{tree_2}}"]
    notes: Expect two answers. Some will normalise each tree and then average. Others will add up first.
  - title: A forest normalises each tree, and then averages
    text: ["A forest normalises first. {{in one tree and}}", "{{Boosting adds up first}}"]
    notes: Both of the class's answers are in use, each for its own kind of model. A booster fits each tree to the errors of those before it.
  - title: Another seed can give another ranking
    figure: More trees steady the importances
    text: ["{{Do not read much into a small gap}}"]
    notes: "The table is of diabetes patients, and each dot is one seed. {{With five trees, `s5`}} The class can now compute the number. The next lesson asks whether to believe it."
