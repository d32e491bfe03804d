"""The desk's addresses. All stand at one level under the token, so every link is relative.

A page is whole HTML. A script's request gets *parts*: elements that each replace the one with their id.
"""
