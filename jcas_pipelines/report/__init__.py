"""Figures, charts and HTML pages. The modules named ``*_figures`` draw with matplotlib, in the look of ``style``."""
