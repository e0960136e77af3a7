# The true angles are sorted.
base: paper
set_method: sort_input
