"""A program to a machine that runs until it needs a die or a decision."""

from rulelang.interpreter.code import Code
from rulelang.interpreter.machine import Machine
from rulelang.interpreter.requests import DONE, PASS, Decision, Draw, Ending, Finished, Roll
from rulelang.interpreter.trace.tracer import Tracer

__all__ = ["DONE", "PASS", "Code", "Decision", "Draw", "Ending", "Finished", "Machine", "Roll", "Tracer"]
