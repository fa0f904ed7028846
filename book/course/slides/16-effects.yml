cause:
  - ask: Ice cream predicts swimming accidents. Should we ban it?
    text: ["A forest predicts each day's accidents from its ice-cream sales.", "Shuffling the sales in a test set makes its predictions much worse, so it has not just memorised them."]
    notes: Someone will mention the weather. Ask whether anything in the importances could have told them. The data are made up, so we know that ice cream does nothing.
  - title: Importance is not cause
    figure: Leave out the heat
    text: ["{{Hot days cause both}}", "{{To learn what an action will do}}"]
    notes: "Each curve is a forest's mean prediction, as we set the sales. Start with the forest that is not told the heat. Even one that is told can blame ice cream, if each node is offered one feature at random. {{A node that is offered only ice cream}}"
