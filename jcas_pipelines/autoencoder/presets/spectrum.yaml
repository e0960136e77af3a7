# The paper's widths and schedule, but the radar networks read a log spectrum of this project's.
base: paper
networks: {inputs: spectrum}
