name: effort
people: 4
conditions: [cued.yaml]
computers: [A, B]
participant_fields: [{name: age, type: integer}]
