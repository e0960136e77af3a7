"""The method of Savazzi et al.: DBSCAN, EM, posteriors and the three modes."""
