"""One module for each command, holding the function of the same name. ``app.py`` lists them."""
