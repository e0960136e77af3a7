# Up to three targets in every batch.
base: paper
training: {curriculum: false}
