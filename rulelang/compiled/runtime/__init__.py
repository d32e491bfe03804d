"""What a compiled book needs besides its own code. Python never runs it: `translate` makes it WebAssembly.

Everything here is one word of 64 bits. So `+`, `==` and `<` are the processor's own, and are right only for
addresses, counts and whole numbers. For a book's values there are `plus`, `equal` and `less`.

Some functions stand in for the interpreter's of the same name, so that code which both engines run finds
what it calls.
"""
