"""What the Snakefile and the command line know about jobs: which are due, and what they cost."""
