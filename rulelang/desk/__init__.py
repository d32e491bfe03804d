"""The editor's workbench in a browser. It holds no rules of its own, and changes nothing but text files."""
