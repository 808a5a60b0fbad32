"""The one loop, with evaluation, checkpoints and diagnostics. It alone wires the other parts."""
