audit:
  - title: An audit checks a ranking in one call
    figure: The audit sets held-out evidence
    text: ["`audit(model, X, y)`", "It holds out each part of the rows, or fold, in turn. It tries to keep related rows together."]
    notes: "{{If some of a patient's visits}} The audit looks for such rows, but its search can be wrong, so name the subject if you know it."
  - ask: What will it say about a passenger's name?
    text: ["We give a forest the Titanic's raw list, names and all, and grow each tree until its leaves are pure.", "Will `name` have a high MDI? Will it help on held-out rows?"]
    notes: Ask how many distinct values the feature has, and recall the random numbers.
  - title: The audit calls the MDI of `name` inflated
    figure: "Verdicts:"
    text: ["{{Nearly every passenger has a name}}"]
    notes: "Follow name from one panel to the other. Its MDI is high, and there is no evidence that it helps on held-out rows. {{A verdict is about one model}}"
  - ask: Should the model know the lifeboat?
    text: ["The Titanic's list also has the lifeboat that each passenger boarded.", "It predicts survival very well, on held-out rows too."]
    notes: Ask when the value was written down.
  - title: Ask when each feature becomes known
    text: ["A feature that is recorded after the outcome is a leak.", "{{The audit cannot know when}}"]
    notes: "{{Ask of each useful feature}} In the lab, students plant a leak in a table of their own."
checklist:
  - title: Before you report a ranking
    text: ["{{Say how well the model predicts}}", "{{Remove identifiers, and anything}}", "{{Make the test like real use}}", "{{Name the measure and the metric}}", "{{not \"causes\"}}"]
    notes: These are from the checklist that ends chapter 12. A baseline predicts the same for every row, and a subject is whatever has several rows, such as a patient. Hand out the one-page guide.
