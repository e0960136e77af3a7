"""The one exception that means "the input is wrong" rather than "the program is wrong"."""


class InputError(ValueError):
    """Bad input. The message names the file, the cause and the remedy; commands print it and exit with 2."""
