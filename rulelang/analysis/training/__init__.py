"""Trains a bot by self-play.

`survey` keeps some decisions from a few games, and `knobs` lists the changes of weight that would alter one.
`learner` tries some of those in each game, and keeps the ones that win. `games` plays them on the compiled
engine, and `contest` tests the result.
"""
