"""Passes from IR to IR, which all generators share. `lang.pipeline` has their order."""
