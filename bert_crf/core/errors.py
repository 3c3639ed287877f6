"""The one exception that is the user's to fix."""


class UserError(ValueError):
    """A problem with input or settings. The command line prints it without a traceback.

    An error in a file starts with ``name:line:``. Every message says what to do next.
    """
