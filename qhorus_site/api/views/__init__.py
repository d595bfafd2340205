"""One module for each group of calls. A docstring here is shown on the docs page."""
