"""The back end that turns blocks into Python.

No word of a rulebook becomes code: every name in a tree is made up here, and every value goes in as
an object.
"""
