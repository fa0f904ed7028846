nodes:
  - title: A node counts by the share of rows that reach it
    text:
      - For a node, multiply its impurity by its share of all the rows.
      - Do the same for each of its two children.
      - The node's importance is the first number, minus the other two.
    notes: "A split that few rows reach should count for less. Write the formula on the board, and leave it there for the next slide."
  - ask: What is the importance of your group's split?
    rows: "splits = ["
    headings: [splits on, left child, right child]
    text: ["These are a tree's four splits, from the root down.", "Each pair counts a child's rows of the two classes."]
    notes: Draw the tree on the board, and have the class find how many rows the root has. Give each group one split. Look out for dividing by the parent's rows, and not by all the rows.
  - title: The first split earns nearly everything
    table: "splits = ["
    text: ["Node 3 removes most of a large impurity, but few rows reach it."]
    notes: The nodes are numbered from the root down. Compare with the answers on the board. The interactive tree of chapter 3 shows the arithmetic of each node.
add-up:
  - ask: How do four nodes become three importances?
    text: ["scikit-learn reports one number for each feature, and they add up to one.", "Work them out from the answers on the board."]
    notes: One feature is used by two nodes. Let the class decide what to do about that.
  - title: "Add up by feature, and normalise: divide by the total"
    figure: From nodes to feature_importances_
    text: ["This is mean decrease in impurity (MDI), or Gini importance.", "It is what `feature_importances_` holds."]
    notes: Chapter 3 checks these against scikit-learn to the last digit. The word "mean" is for the trees of a forest.
always-credit:
  - ask: Shuffle the labels. How much importance is left?
    text: ["Now no feature has anything to do with the label. We grow a tree until every leaf is pure.", "Do its node importances add up to nothing, to less than before, or to the same?"]
    notes: Take a vote. We mean the total before it is normalised. This is the second exercise of chapter 3. Every leaf can be pure because the features tell the rows apart.
  - title: Some feature always gets the credit
    text: ["The node importances add up to the same. {{splits this time}}", "{{Nothing in MDI asks}}"]
    notes: "Each node between the root and the leaves is subtracted once and added once, so only the root and the leaves remain. {{With pure leaves, the node importances}}"
tree-in-brief:
  - title: Each split is paid for the impurity that it removes
    figure: From nodes to feature_importances_
    text: ["The more rows reach a split, the more it counts.", "A feature's share of the total is its mean decrease in impurity (MDI)."]
    notes: "Open the interactive tree, and ask why the last split counts for so little. Few rows reach it, and they are nearly pure already. A forest averages these shares over its trees. {{Nothing in MDI asks}}"
