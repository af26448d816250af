"""The side process in which formula runs a formula's own Python.

boot.py stands in for this file. Importing typing would add a sixth to the start, so from Python 3.7, where annotations
can be left unevaluated, TYPE_CHECKING is false.
"""

TYPE_CHECKING = True
