# yaml-language-server: $schema=condition.schema.json
#
# Experiment 1 at each person's own levels: QUEST+ finds the coherences at which they are 65% and
# 95% correct, and the paper's ramp then runs between those. No pilot is needed.
extends: experiment1

parts:
  - name: warm-up
    practice: true
    trials: 40
    until: {accuracy: 0.9, last: 10}
    schedule: {kind: random, levels: [0.4, 0.7], repeats: 20}
  - name: staircase
    intro: In this part, the dots become easier or harder as you go. Some are very hard, so guess when you must.
    trials: 160
    staircase: {kind: quest, accuracies: [0.65, 0.95]}
  - name: ramp
    intro: This is the last part. Answer just as you did before.
    own_levels: 5   # in place of the levels of experiment 1's ramp

criterion: 0.85   # at each person's own easiest level
