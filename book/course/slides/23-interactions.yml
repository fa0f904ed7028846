plants:
  - ask: How much growth is due to water, and how much to sun?
    table: "plants = pd.DataFrame"
    text: ["Compare the mean of the watered plants with the mean of all four. Do the same for sun.", "Do these two main effects explain every plant?"]
    notes: Have students add the main effects to the overall mean, and compare with each plant's growth.
  - title: What is left over is the interaction
    table: "def parts(predict"
    notes: "The column both is each plant's growth, minus the overall mean. {{If water adds one amount}}"
  - ask: Do two importances add up to the pair's?
    text: ["A model predicts each plant's growth exactly.", "Shuffle water. Then shuffle sun. Then shuffle both together.", "Is the third rise in squared error the sum of the first two?"]
    notes: Take a vote on less, the same or more.
  - title: Here, their sum counts the interaction twice
    table: "def rise(features)"
    text: ["{{Shuffling a feature destroys its main effect}}", "{{needs independent features}}"]
    notes: "{{counts the interaction twice.}} {{Shuffling both destroys it only once}} With correlated features, the sum can fall short of the pair's importance."
