# Snakemake applies this by itself, on top of any --profile.

# Each run has its own lock, which dies with its process; Snakemake's would outlive a kill.
nolock: true
rerun-incomplete: true
keep-going: true
# The default scheduler solves an integer program over all ready jobs each time one ends.
scheduler: greedy
# What is due is decided from the saved files, never from Snakemake's records.
drop-metadata: true
