"""The experiments of Savazzi et al. (arXiv 2405.01995), the studies that they leave open, and their claims."""
