#!/usr/bin/env bash
# usage: campaign.sh PQSIM PROGRAM
#
# Sweeps the built example pqc-wifi-publishers with its own scenario file, shortened.
# shellcheck disable=SC2016 # the conditions are awk's
set -euo pipefail
pqsim=$1 here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=scripts/cells.sh
source "$here/../../scripts/cells.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$2" "$here"/../examples/pqc-{wifi,lte}-publishers.yaml "$work"
cd "$work"

run() {
  "$pqsim" run pqc-wifi-publishers.yaml --out out --set repetitions=2 --set 'sweep={program.arguments.sensors: [2]}' \
    --set program.arguments.duration=16s --set program.arguments.interval=1s --set warm_up=3s --set devices.node=cortex-m4 "$@"
}
folders() { find out/runs -mindepth 1 -maxdepth 1 | wc -l; }

run --no-ranges --set 'budget={program_battery_mw: {max: 5000}, latency_p50_ms: {max: 100ms}}'
holds out/runs.csv status 'NF == 8 && !/failed/'
holds out/runs.csv seed '$1 != $2 && $1 == $3 && $2 == $8'
# The repetitions differ, and the cases of one repetition have the same traffic.
holds out/runs.csv latency_p50_ms '$1 != $2'
holds out/runs.csv messages_sent '$1 == $3 && $2 == $8'
# The program asks for ML-DSA on an ESP32-C6, which would take seconds.
holds out/summary.csv latency_p50_ms '$1 < 70 && $1 < $2 && $2 < $3 && $3 < 300 && $4 < $3'
holds out/summary.csv program_battery_mw '$1 > 0 && $1 < $3'
holds out/budget.csv verdict '$1 == "met" && $2 == "met" && $5 == "missed"'
grep -q 'battery' out/report.html

cp out/summary.csv first.csv
made=$(stat -c %y out/runs/*/manifest.json)
run --no-ranges >/dev/null
[ "$made" = "$(stat -c %y out/runs/*/manifest.json)" ]
echo >>pqc-wifi-publishers
run --no-ranges --case plain >/dev/null
[ "$(folders)" = 10 ]
[ "$(sed -n 2p out/summary.csv)" = "$(sed -n 2p first.csv)" ]

run --case ml-dsa --set repetitions=1 --set devices.node=esp32-c6-compact --sensitivity >/dev/null
holds out/sensitivity.csv handshake_p50_ms '$1 < $2 && $2 < $3'

cp pqc-{wifi,lte}-publishers
"$pqsim" check pqc-lte-publishers.yaml >/dev/null
