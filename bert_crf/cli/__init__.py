"""Arguments and printing: a module or a folder for each command, and ``app.py`` to list them.

Every start imports every command, so a command imports NumPy, PyTorch and other slow libraries,
and the modules that need them, only inside its function.
"""
