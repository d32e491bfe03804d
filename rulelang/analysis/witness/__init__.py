"""A concrete case in which two versions part."""

from rulelang.analysis.witness.case import Wish, Witness, find_witness

__all__ = ["Wish", "Witness", "find_witness"]
