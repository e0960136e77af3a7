"""From the radars' reports to the states of the tracks."""
