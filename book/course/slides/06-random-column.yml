noise-ranks-high:
  - ask: Where will random numbers rank?
    text: ["A random forest, the average of many decision trees, predicts who survived the Titanic. It ranks its features: sex, age, ticket class and more.", "We add two features of random numbers. `random_cat` has three values. `random_num` has a new value in every row."]
    notes: Take a vote on first, middle or last, for each of the two. The ranking is scikit-learn's feature_importances_, for a forest with its default settings.
  - title: The forest says that noise matters
    figure: a feature of random numbers outranks
    text: ["{{of the importance, and place}}", "MDI is the forest's built-in importance, and `pclass` is the ticket class."]
    notes: Nothing here is broken, and the forest predicts decently. Ask which of these features they would tell a manager about. Then collect guesses at the cause, and note that the two noise features differ. sibsp and parch count relatives on board, and embarked is the port.
not-useless:
  - ask: So are age and fare useless?
    text: ["{{have many values too}}"]
    notes: Many will say yes. Ask what the chart would look like if both were useful.
  - title: MDI cannot tell us
    text: ["A useless feature with many values can earn as much as age and fare do."]
    notes: "Nor is the noise a cut-off. {{Ticket class is a real feature}} To see why many values help, we go down to ten rows."
small-nodes:
  - ask: Where in the trees does the noise earn its credit?
    text: ["Near the root, in a few large nodes?", "Or near the leaves, in many small ones?"]
    notes: We are back in the Titanic's forest. Take a vote, and ask the same about sex.
  - title: The noise is paid for separating the last few rows
    figure: Sex earns its credit in large nodes
    text: ["{{Nodes of thirty rows or fewer}}"]
    notes: "{{Once the real patterns are used up}} {{For separating the last few passengers}} Ask why sex earns so little there. It is strong, so most trees split on it early, and below that split it has nothing left to cut."
more-trees:
  - ask: Would more trees average the noise away?
    text: ["We triple the number of trees, and change nothing else."]
    notes: Take a vote. This is the second exercise of chapter 6.
  - title: Averaging does not remove a bias
    text: ["Does the noise's MDI fall? {{No: `random_num` gets}}", "{{Averaging removes scatter}}"]
    notes: The first number is the larger forest's. A bias is an error that leans the same way on average.
larger-leaves:
  - ask: What if we forbid small nodes?
    text: ["`min_samples_leaf` sets the fewest rows that a leaf may hold.", "As it grows, what happens to the noise's MDI? And to the accuracy, on the training rows and on a test set of new ones?"]
    notes: Have each student write down a prediction for the training set, and one for the test set.
  - title: Larger leaves help, but do not cure it
    table: "by_leaf = pd.DataFrame"
    notes: "The first column is min_samples_leaf. {{With leaves of twenty rows, the accuracy}} {{Most of the overfitting is gone}} {{That helps, but it is not zero}} {{And this is now a different model}} The next lesson keeps the model, and changes the measure."
