#!/usr/bin/env bash
# Runs a command beside a private one-node Slurm on loopback, without accounting.
# Needs root, and Debian's slurm-wlm, munge and iproute2.
set -euo pipefail
PATH=$PATH:/usr/sbin

if [[ $EUID != 0 ]] || ! type ip munged slurmctld slurmd >/dev/null; then
    echo "error: run this as root, after: apt-get install slurm-wlm munge iproute2" >&2
    exit 1
fi

# In namespaces of their own, the daemons have only loopback to listen on, and a private /etc/slurm.
if [[ -z ${INSIDE_NAMESPACES:-} ]]; then
    INSIDE_NAMESPACES=1 exec unshare --net --mount "$0" "$@"
fi
ip link set lo up
# Slurm's address lookups fail while 127.0.0.1 is the only address.
ip address add 127.0.0.2/8 dev lo

state=$(mktemp -d)
daemons=()
stop() {
    # Newest first, so that each daemon outlives those that depend on it.
    if ((${#daemons[@]} == 3)); then scancel --user root || true; fi
    for pid in "${daemons[@]}"; do
        kill "$pid" || true
        wait "$pid" || true
    done
    rm -rf "$state"
}
trap stop EXIT
start() {
    "$@" >"$state/$1.log" 2>&1 &
    daemons=($! "${daemons[@]}")
}
await() {
    for _ in {1..60}; do
        if eval "$1" 2>/dev/null; then return; fi
        sleep 0.5
    done
    tail "$state"/*.log >&2
    exit 1
}

chmod 755 "$state"
mkdir "$state/controller" "$state/node"
# SLURM_CONF would not do: Snakemake's executor clears it before it calls srun.
mount -t tmpfs none /etc/slurm
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket=$state/munge.socket
SlurmUser=root
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=main Nodes=ALL Default=YES State=UP
CONF

mungekey --keyfile "$state/munge.key"
start munged --foreground --key-file "$state/munge.key" --socket "$state/munge.socket" \
    --pid-file "$state/munged.pid" --seed-file "$state/munged.seed"
await "test -S '$state/munge.socket'"
start slurmctld -D
start slurmd -D -N localhost
await 'sinfo --noheader --format %T | grep -qx idle'

"$@"
