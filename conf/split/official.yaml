kind: official
