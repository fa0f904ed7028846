splits:
  - title: A tree sorts rows into purer buckets
    figure: Two questions sort the digits
    text: ["Each bucket is a node. A question splits it into two children.", "The tree keeps the question that leaves them purest."]
    notes: "The class of a row, or its label, is here its digit. Point out the root, at the top, and the leaves, which are not split. {{Every question has the same form}} That value is the cut point."
score-a-split:
  - title: A split is scored by the impurity that it removes
    text:
      - Work out the Gini impurity of each child.
      - Average them, weighting each child by its share of the rows.
      - Subtract that from the impurity of their parent, the node that was split. This is the impurity decrease.
    notes: It is also called the split's gain. The next slide has one for the class to work out.
  - ask: What is this split's impurity decrease?
    text: ["The two children have these counts of bananas and apples: {{left_child, right_child}}."]
    notes: This is the first exercise of chapter 2. Look out for a plain average of the two children, with no weights.
  - title: The parent, minus the weighted children
    text: ["{{The parent holds}}", "{{The children leave}}", "{{The decrease is}}"]
    notes: Ask where the two weights come from. Each is a child's rows, divided by the parent's.
weights:
  - ask: Why not take a plain average of the two children?
    text: ["Think of a split that puts a single row in one child."]
    notes: Ask for the impurity of a child with one row, and what that does to a plain average.
  - title: A child with one row is always pure
    figure: Without weights, the best score
    text: ["{{Weights make every row count equally}}"]
    notes: "The rows are fruit in order of size, and the label is whether each is ripe. Lower is better. {{The weighted score picks}} {{The plain average prefers}}"
