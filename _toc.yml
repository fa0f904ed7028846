format: jb-book
root: book/welcome
parts:
  - caption: Start here
    chapters:
      - file: book/playground
      - file: book/guide
      - file: book/questions
  - caption: By hand
    chapters:
      - file: book/part-by-hand
      - file: notebooks/01-gini
      - file: notebooks/02-splits
      - file: notebooks/03-node-importance
      - file: notebooks/04-forests
  - caption: Why it misleads
    chapters:
      - file: book/part-misleads
      - file: notebooks/05-cardinality
      - file: notebooks/06-random-column
      - file: notebooks/07-causes
  - caption: What to use instead
    chapters:
      - file: book/part-instead
      - file: notebooks/08-permutation
      - file: notebooks/09-drop-column
      - file: notebooks/10-correlated
      - file: notebooks/11-unbiased-mdi
      - file: notebooks/12-your-model
  - caption: Beyond the forest
    chapters:
      - file: book/part-beyond
      - file: notebooks/13-boosting
      - file: notebooks/14-shap
      - file: notebooks/15-what-mdi-measures
  - caption: In practice
    chapters:
      - file: book/part-practice
      - file: notebooks/16-effects
      - file: notebooks/17-leakage
      - file: notebooks/18-selection
      - file: notebooks/19-which-measure
  - caption: Going further
    chapters:
      - file: book/part-further
      - file: notebooks/20-coefficients
      - file: notebooks/21-models-disagree
      - file: notebooks/22-shap-in-practice
      - file: notebooks/23-interactions
      - file: notebooks/24-real-tables
  - caption: Appendix
    chapters:
      - file: notebooks/errata
      - file: book/notes-measures
      - file: book/notes-shap
      - file: book/notes-practice
      - file: book/glossary
      - file: book/references
      - file: book/command
      - file: book/api
      - file: book/calibration
      - file: book/speed
      - file: book/teachers
      - file: book/course/assignment
