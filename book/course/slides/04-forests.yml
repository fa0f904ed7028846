forests:
  - title: Each tree of a forest gets its own sample of the rows
    figure: A bootstrap sample repeats
    text: ["A random forest averages many trees.", "Each draws its rows at random. {{A row that was drawn twice}}"]
    notes: "This is the bootstrap. The trees differ in a second way too. {{At each node, the tree may choose}}"
  - ask: What is the importance of `a`, in this forest?
    text: ["Here is the impurity that features `a` and `b` remove in each of two trees:", "First tree: {{tree_1}}", "Second tree: {{tree_2}}"]
    notes: Expect two answers. Some will normalise each tree and then average. Others will add up first.
  - title: A forest normalises each tree, and then averages
    text: ["Take feature `a`, and divide by each tree's own total. {{in one tree and}}"]
    notes: "The other answer is in use too, for boosting, which fits each tree to the errors of those before it. {{Boosting adds up first}}"
  - title: Another seed can give another ranking
    figure: More trees steady the importances
    text: ["The seed fixes a forest's random draws. Each dot is one seed.", "{{Do not read much into a small gap}}"]
    notes: "The table is of diabetes patients. {{With five trees, `s5`}} The class can now compute the number. The next lesson asks whether to believe it."
