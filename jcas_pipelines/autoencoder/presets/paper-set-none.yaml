# Angles compared in the order in which they were drawn.
base: paper
set_method: none
