"""The players that are not people. Each narrows a decision to the options that it likes equally.

Each goes by the position alone, so a game goes on the same after a resume or an undo.
"""
