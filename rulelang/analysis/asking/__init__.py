"""Whether an action is legal in a position, and the odds of what comes of it."""

from rulelang.analysis.asking.reply import Inquiry, Reply, ask

__all__ = ["Inquiry", "Reply", "ask"]
