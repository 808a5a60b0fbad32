"""A replication of three papers on experience replay in deep Q-learning."""
