#!/bin/sh
# Runs a Slurm cluster of one machine in the current folder, until its standard input closes.
# Start it in namespaces of its own: its daemons then listen on no real interface, and end with it.
set -eu
here=$PWD
PATH=$PATH:/usr/sbin
ip link set lo up
# Slurm resolves no address on a machine that has nothing but loopback.
ip address add 192.0.2.1/32 dev lo
hostname localhost
mkdir state spool

cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$here/munge.socket
StateSaveLocation=$here/state
SlurmdSpoolDir=$here/spool
SlurmctldPidFile=$here/slurmctld.pid
SlurmdPidFile=$here/slurmd.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
MaxArraySize=3
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=test Nodes=localhost Default=YES
END
export SLURM_CONF="$here/slurm.conf"

mungekey --create --keyfile=munge.key
munged --foreground --force --key-file="$here/munge.key" --socket="$here/munge.socket" \
    --pid-file="$here/munge.pid" --seed-file="$here/munge.seed" >munged.log 2>&1 &
until [ -S munge.socket ]; do
    kill -0 $!
    sleep 0.1
done
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D >slurmd.log 2>&1 &
echo started
read -r _ || true
