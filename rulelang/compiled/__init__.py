"""The second engine: whole games between bots, compiled to WebAssembly.

It only ever gives the interpreter's answer, or none. At an error, near a limit or at a number too large it
*gives up*, and the interpreter plays that game again.
"""
