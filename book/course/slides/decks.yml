# Each deck follows its plan in book/teachers.md. The topics are in the other files.
talk:
  title: Can you believe feature importances?
  aim: Where the number comes from, when it misleads, and how to check.
  notes: Twenty minutes. A tinted slide is a question, so wait for answers before you move on. Have the interactive figures of chapters 1, 3 and 5 open in a browser.
  topics: [noise-ranks-high, gini-in-brief, splits, tree-in-brief, lucky-cuts, shuffle-in-brief, titanic-again, what-to-do]
lesson-1:
  title: Where the number comes from
  aim: Compute a tree's and a forest's feature importances by hand.
  notes: Ninety minutes. A tinted slide is a question, so wait for answers before you move on. Students need paper and a calculator, and will read chapters 1 to 4 afterwards.
  topics: [bucket, gini, other-buckets, splits, score-a-split, weights, nodes, add-up, always-credit, forests]
lesson-2:
  title: Why it misleads
  aim: Explain when a forest's own ranking goes wrong, and why.
  notes: Ninety minutes. A tinted slide is a question, so wait for answers before you move on. Bring ten playing cards for each pair, five of them red. Students will read chapters 5 and 6 afterwards.
  topics: [noise-ranks-high, not-useless, x1-and-x2, cards, fair-contest, small-nodes, luck-by-size, more-trees, larger-leaves]
lesson-3:
  title: What to use instead
  aim: Measure a feature in two more ways, and say which question each answers.
  notes: Ninety minutes. A tinted slide is a question, so wait for answers before you move on. Students will read chapters 8 to 10 afterwards.
  topics: [shuffle, titanic-again, training-or-test, intervals, drop-column, copies, groups]
lesson-4:
  title: SHAP, and your own model
  aim: Say what SHAP shows, and check a ranking before you report it.
  notes: Ninety minutes. A tinted slide is a question, so wait for answers before you move on. Students will read chapters 14 and 12 afterwards, and bring a table of their own to the lab.
  topics: [orders, shap-plots, shap-and-noise, audit, cause, checklist]
one-lesson:
  title: Feature importance in one lesson
  aim: Compute the built-in importance, explain its bias, and choose a better measure.
  notes: Ninety minutes. A tinted slide is a question, so wait for answers before you move on. Bring ten playing cards for each pair, five of them red, and a copy of the one-page guide for each student.
  topics: [noise-ranks-high, bucket, gini, splits, score-a-split, nodes, add-up, cards, shuffle, titanic-again, cause, what-to-do]
many-models:
  title: One table, many models
  aim: Read a coefficient, and report a ranking when good models disagree.
  notes: Ninety minutes, for a class that knows permutation importance and linear regression. A tinted slide is a question, so wait for answers before you move on.
  topics: [units, moves, forecasters, how-sure, plants]
