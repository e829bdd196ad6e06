"""The `speechboard` command. NumPy and pydantic read these variables on import, so they are set before any module."""

import os

# The site and the scorers run a process for each core. NumPy's own threads would spin in each, and starve the others.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Looking for plug-ins would read a file of every installed package.
os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
