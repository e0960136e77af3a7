# The networks as the paper's text gives them: all read real and imaginary parts, and all learn at one rate.
base: paper
networks: {inputs: parts}
