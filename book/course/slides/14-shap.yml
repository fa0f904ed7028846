orders:
  - title: SHAP shares out one prediction
    table: "def rent(flats)"
    text: ["A model predicts these rents. The last flat has everything, and costs more than the average one.", "How much of that gap is due to each feature?"]
    notes: "{{Here are eight flats}} {{A model sets their daily rent}} {{The bonus makes this hard}}"
  - title: Credit a feature with how far it moves our guess
    figure: Learning one feature moves the guess
    text: ["Give every flat the values that we know so far, and average the predictions."]
    notes: We learn our flat's features one at a time. The eight flats are the background data. Work the next step, central, on the board.
  - ask: What does each feature get, in your group's order?
    table: "def rent(flats)"
    text: ["Learn the last flat's three features one at a time.", "After each, average the rents of the flats that agree with it so far."]
    notes: Give each of six groups one order. This short cut works because the table has one flat of every kind.
  - title: The order changes the credit
    table: "by_order = pd.DataFrame"
    notes: Check the groups' answers. Every row has the same sum. Ask which order is the right one. None is, so average each column.
  - title: A SHAP value is the mean over every order
    table: "shapley = by_order.sum()"
    text: ["The values add up to the gap between this prediction and the mean prediction."]
    notes: The mean prediction on the background data is called the base value. For trees, the shap library gets the same answer by a short cut.
shap-plots:
  - ask: Why does the model think that this passenger died?
    figure: pushes add up to one prediction
    text: ["Read this waterfall plot from the bottom. Each arrow is a SHAP value.", "Left is towards death. The scale is log-odds, where zero is an even chance."]
    notes: "The model is XGBoost's, a sum of small trees, fitted to the Titanic's passengers with the two noise features. {{Each arrow is one feature's SHAP value}} Have a student read it aloud."
  - title: The arrows describe the model, right or wrong
    figure: pushes add up to one prediction
    text: ["{{The largest here is}} Why the fare? {{training passengers paid just that}}", "{{`random_num` has an arrow too}}"]
    notes: Ask whether a random number can be a reason for someone's death. It can be a reason for a prediction.
  - title: A beeswarm plot shows every row at once
    figure: Being a man pushes
    text: ["A dot's position is its SHAP value. Its colour is the feature's own value."]
    notes: "{{For `sex`, the red dots}} {{For `random_num` the colours}}"
shap-and-noise:
  - ask: On a test set, will SHAP rank the noise last?
    text: ["To rank the features, drop the signs of their SHAP values, and average over the rows.", "We use passengers that the model has never seen."]
    notes: Take a vote. Remind the class what permutation importance gave the noise.
  - title: SHAP credits whatever the model uses
    figure: SHAP gives the noise real credit
    text: ["{{SHAP says how much a feature moves}}", "{{Held-out permutation says whether}}"]
    notes: In pairs, one argues that this proves that random_num matters, and the other answers. The key is that SHAP never sees the test labels, so it cannot know whether a push was in the right direction.
