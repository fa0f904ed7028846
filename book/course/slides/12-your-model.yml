audit:
  - title: An audit runs these checks in one call
    figure: The audit sets held-out evidence
    text: ["`audit(model, X, y)`", "It holds out each part of the rows in turn, and keeps related rows together."]
    notes: "The parts are called folds. {{If some of a patient's visits}} The audit looks for such rows, but its search can be wrong, so name the subject if you know it."
  - ask: What will it say about a passenger's name?
    text: ["We give a forest the Titanic's raw list, names and all, and grow each tree until its leaves are pure.", "Will `name` have a high MDI? Will it help on held-out rows?"]
    notes: Ask how many distinct values the feature has, and recall the random numbers.
  - title: A high MDI with no help on new rows is inflated
    figure: "Verdicts:"
    text: ["{{Nearly every passenger has a name}}"]
    notes: "Follow name from one panel to the other. {{A verdict is about one model}}"
  - ask: One feature towers over the rest. Is that good news?
    text: ["The Titanic's list also has the lifeboat that each passenger boarded.", "It would help on held-out rows too. Should the model have it?"]
    notes: Ask when the value was written down.
  - title: Ask when each feature becomes known
    text: ["A feature that is recorded after the outcome is a leak.", "{{The audit cannot know when}}"]
    notes: "{{Ask of each useful feature}} In the lab, students plant a leak in a table of their own."
checklist:
  - title: Before you report a ranking
    text: ["{{Say how well the model predicts}}", "{{Remove identifiers, and anything}}", "{{Make the test like real use}}", "{{Name the measure and the metric}}", "{{not \"causes\"}}"]
    notes: These are from the checklist that ends chapter 12. Hand out the one-page guide.
