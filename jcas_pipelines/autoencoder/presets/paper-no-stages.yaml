# The joint loss from the first step.
base: paper
training: {stages: false}
