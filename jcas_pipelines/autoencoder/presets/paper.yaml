# The experiment with several targets, on the networks that produced the published figures. All is at its default.
name: paper
