"""The exceptions that commands turn into an exit status."""


class InputError(ValueError):
    """Bad input. The message names the file, the cause and the remedy; commands print it and exit with 2."""


class RunError(RuntimeError):
    """A run failed although its input was good. ``trace`` is the traceback from the step, where there is one."""

    def __init__(self, message: str, trace: str = "") -> None:
        super().__init__(message)
        self.trace = trace
