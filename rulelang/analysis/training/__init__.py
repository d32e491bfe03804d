"""Trains a bot by self-play.

`survey` looks at a few games, and lists the changes of weight that would alter a decision. `learner` tries
some of those in each game, and keeps the ones that win. `games` plays them on the compiled engine.
"""
