units:
  - ask: Which matters more to the rent, area or rooms?
    table: "flats = pd.DataFrame"
    text: ["A straight line fits these rents exactly.", "Read off its two coefficients, and vote."]
    notes: "The area is in square metres. {{The first two flats differ only}}"
  - title: Change the unit, and the ranking changes
    table: "rescaled, rescaled_line ="
    text: ["{{The two models make the same predictions}}"]
    notes: "Vote again. {{One coefficient is a rent for each}} {{To compare them is to ask}}"
  - title: Multiply each coefficient by its feature's spread
    table: "def standardised"
    text: ["The coefficient times the feature's standard deviation does not depend on the unit.", "This is the standardised coefficient."]
    notes: It says how far the prediction moves for a step of ordinary size.
moves:
  - ask: Shuffle the area. How far does each prediction move?
    table: "flats = pd.DataFrame"
    text: ["Give each flat the area of each of the four in turn.", "Then square the sixteen moves, and average them."]
    notes: Draw an empty grid on the board, and give each group one row. A move is the coefficient times the change in area.
  - title: Here, the mean squared move is the permutation importance
    table: "moves = line.coef_"
    text: ["The line made no error, so each move becomes an error.", "The mean squared move is twice the square of the standardised coefficient."]
    notes: "Have the class check that short cut. {{For least squares this is exact}} {{But training rows reward overfitting}}"
