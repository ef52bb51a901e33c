"""Runs the threads of a block in the lanes of vectors, for any generator of CPU code.

A block runs as gangs of threads, one gang after another from barrier to barrier. A generator cuts the block with
`gangs`, subclasses `lower.GangLowering` to say how memory is addressed, and writes code for a `plan.Plan`.
"""
