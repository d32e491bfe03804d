"""A function or routine to blocks: plain data in which every stop, live local and payment is spelt out.

This is the seam for back ends. One has only to translate `blocks`, and decides nothing about what a
rule means, what a frame holds or what a book's code costs.
"""

from rulelang.lower.statements import Lowerer

__all__ = ["Lowerer"]
