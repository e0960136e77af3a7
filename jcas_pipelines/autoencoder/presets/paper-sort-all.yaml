# The true and the estimated angles are sorted.
base: paper
set_method: sort_all
