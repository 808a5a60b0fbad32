# snakemake --profile profiles/slurm --config scale=paper
executor: slurm
jobs: 200

# Your account and partition. Left out, they are the cluster's defaults.
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition

# A job that Slurm ends, at its time limit or otherwise, is submitted again and resumes.
retries: 20
# Unlike sacct, this works on a cluster without accounting.
slurm-status-command: squeue
# Otherwise sbatch's shell would expand the options a second time.
slurm-pass-command-as-script: true
latency-wait: 60
