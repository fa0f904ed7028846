shuffle:
  - title: A loss is the penalty for one prediction
    table: 'four = pd.DataFrame'
    text: ["This toy model looks only at sex.", "Its loss is the Brier score: the squared gap between the predicted probability and what happened."]
    notes: Check one row's loss with the class. Despite the name, a lower score is better.
  - ask: Shuffle sex. How much does the mean loss rise?
    table: 'four = pd.DataFrame'
    text: ["From the top, the rows get the sex of rows {{order}}, counting from zero.", "The model stays the same."]
    notes: Only sex moves. Who survived stays where it is. Students predict again, and work out the four new losses.
  - title: That rise is the permutation importance
    figure: A shuffle moves one feature
    text: ["Subtract the old mean loss from the new one. {{That is the mean rise in loss}}"]
    notes: In practice we shuffle a test set, several times, and average. The model is never fitted again. Ask what a feature gets if the model never looks at it. Exactly zero.
shuffle-in-brief:
  - title: "A better test: ruin a feature, on new rows"
    figure: A shuffle moves one feature
    text: ["Shuffle one feature, in rows that the model has never seen.", "The rise in its error, or loss, is the permutation importance."]
    notes: The loss is the squared gap between the predicted probability and what happened. The model is not fitted again, and it can be of any kind.
titanic-again:
  - ask: What happens to the Titanic's noise now?
    text: ["The forest is the same one, in which `random_num` beat age.", "It was fitted on a training set. We shuffle each feature in a test set: passengers who were held out, and whom it has never seen."]
    notes: Ask also what will happen to ticket class, which has only three values.
  - title: The noise does not help with new passengers
    figure: Shuffled in the test set
    text: ["MDI was measured on the rows that the forest memorised.", "Each thin line is a confidence interval: the range of plausible values."]
    notes: "It is the same forest, so ask what changed. Ticket class moves up. {{`pclass`, with only three values}} The Brier score is the loss of the four rows. {{Permutation importances are not shares}}"
training-or-test:
  - ask: Would the training set do as well?
    text: ["Same forest, same method. We shuffle the rows that it was fitted on."]
    notes: Take a vote. Many believe that shuffling is fair whichever rows it uses.
  - title: On the training set, shuffling rewards memorising
    figure: On the training set, the noise looks
    text: ["{{The forest really does use the noise}} {{Only new rows can say}}"]
    notes: "Follow random_num from one panel to the other. {{Any model that can memorise}}"
intervals:
  - title: Other passengers would give other importances
    table: 'held_out.sort_values'
    text: ["Each importance is a mean over the test set.", "`low` and `high` are the ends of its confidence interval."]
    notes: The interval is the mean, give or take about two standard errors. It is about this fitted model, and does not cover what another training set would have taught. A small p-value says that luck would seldom give so large an importance.
  - ask: An interval includes zero. Has the feature no effect?
    text: ["{{runs from a little below zero}}"]
    notes: Ask each pair for the sentence that it would put in a report.
  - title: Write "no evidence", not "no effect"
    text: ["{{Zero is plausible}}"]
    notes: To narrow an interval by much, you need more rows, since more shuffles soon stop helping. Many plots draw the spread between shuffles as an error bar. That shows only how much the shuffles differ, and not what other rows would give.
what-to-do:
  - title: Check the plot before you believe it
    text: ["MDI is measured on the training set, and favours features with many values.", "Measure permutation importance on a test set. {{It says what this model relies on}}", "Report its confidence interval."]
    notes: Point to the book's one-page guide. Correlated features can mislead a shuffle too, as chapter 10 shows, and no importance shows a cause.
