# The paper's experiment with several targets. Every setting has its default; see docs/autoencoder.md.
name: paper
