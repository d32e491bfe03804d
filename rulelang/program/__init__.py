"""A checked book, as plain data. The checker makes one, and every later stage only reads it."""

from rulelang.program.declarations import Program

__all__ = ["Program"]
