# The lambdas in docs/results.md. Under Adam, little but their ratio matters.
# The stop unit, which lambda_sentence trains, ends a paragraph only where there is no target length.
method: grid
seeds: [0, 1, 2]
test: none
parameters:
  train.epochs: [3]
  train.objective.lambda_sentence: [1, 5, 25]
  generate.target_words: [auto, null]
