drop-column:
  - ask: How important is the first thermometer?
    table: 'second = np.array'
    text: ["The model reads only the first, and makes no error.", "What is the mean squared error if its top two readings swap with the bottom two? If you had only the second?"]
    notes: The target is the room's temperature, and the loss is the squared error. A model that never had the first thermometer would copy the second. Have the class work out its mean loss.
  - title: Two questions have two answers
    text: ["{{Shuffling the first thermometer costs}}", "{{Permutation importance measures what}}", "{{measures what a refitted model would lose}}"]
    notes: Drop-column importance fits the model again without the feature, and scores it on held-out rows.
  - title: Another feature can stand in
    figure: A refitted forest can nearly replace
    text: ["{{The fare says much the same}}"]
    notes: "These are the Titanic's passengers again. Refitting for each feature is slow. {{So use permutation importance to survey}}"
