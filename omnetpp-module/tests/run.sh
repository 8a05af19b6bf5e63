#!/usr/bin/env bash
# usage: run.sh TEST BUILD_FOLDER VEINS_FOLDER
set -euo pipefail
test=$1 build=$2 veins=$3
module=$(cd "$(dirname "$0")/.." && pwd)

# SUMO listens on every interface, so it gets a network of its own. Whatever is started there ends with the test.
if [[ $test = example-* && $$ != 1 ]]; then
  isolate=(unshare --map-root-user --net --pid --fork --kill-child)
  if ! command -v sumo >/dev/null || ! "${isolate[@]}" ip link set lo up; then
    echo "SKIP: Veins' example needs SUMO and a network namespace"
    exit 77
  fi
  exec "${isolate[@]}" "$0" "$@"
fi
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

# simulate NAME OPTION...: runs OMNeT++ in the current folder, into $out/NAME.sca.
simulate() {
  results=$out/$1.sca
  opp_run -u Cmdenv -s -l "$veins/src/veins" -l "$build/pqsim_veins" -l "$build/tests/pqsim_tests" \
    -n ".:$veins/src/veins:$module/src/pqsim" --cmdenv-express-mode=true --debug-on-errors=false \
    --output-scalar-file="$results" --output-vector-file="$out/$1.vec" "${@:2}" >"$out/log" 2>&1 || { tail "$out/log"; return 1; }
  ! grep "undisposed object" "$out/log"
}

# expect sum|max MODULE SCALAR CONDITION: over the modules whose path matches; the condition is on x.
expect() {
  awk -v how="$1" -v module="$2" -v name="$3" '
    $1 == "scalar" && $2 ~ module && $3 == name && $4 !~ /nan/ { found = 1; x = how == "sum" ? x + $4 : $4 > x ? $4 : x }
    END { print how, "of", module, name, "is", found ? x + 0 : "missing"; exit !(found && ('"$4"')) }' "$results"
}

example() {
  ip link set lo up
  cd "$veins/examples/veins"
  "$veins/bin/veins_launchd" --logfile "$out/launchd.log" &
  until ss --listening --tcp --numeric | grep -q :9999; do sleep 0.1; done
}
secure=$module/examples/secure-veins/secure.ini
cd "$module/tests/crossing"

case $test in
  example-unchanged)
    example
    simulate stock -c WithBeaconing omnetpp.ini
    simulate ours -c WithBeaconing omnetpp.ini "$secure" '--**.pqc.protocol="none"'
    grep -q '\.nic\.pqc ' "$out/ours.sca"
    diff <(grep ^scalar "$out/stock.sca") <(grep ^scalar "$out/ours.sca" | grep -Ev '\.nic\.(pqc|cpu) ')
    echo "all $(grep -c ^scalar "$out/stock.sca") scalars are equal"
    expect sum appl receivedBSMs 'x > 0'
    ;;
  example-secured)
    example
    simulate forged -c WithBeaconing omnetpp.ini "$secure" -n "$module/tests/forgery" --network=Forgery
    # The largest MSDU, with the MAC's header and checksum.
    expect max pqc frameBytes:max 'x == 2304 + 30'
    expect sum forger forgedDelivered 'x == 0'
    expect sum pqc droppedRejected:count 'x > 0'
    expect sum forger genuineDelivered 'x > 0'
    expect sum appl receivedBSMs 'x > 0'
    expect sum appl receivedWSMs 'x > 0'
    grep -q '^vector .* latency:vector' "$out/forged.vec"
    ;;
  fields)
    simulate fields -c fields
    expect sum coverage changesNoticed 'x == 16'
    expect sum appl received 'x == 40'
    [ "$(grep -c 'cannot cover' "$out/log")" = 1 ]
    grep 'cannot cover Secretive.hidden' "$out/log"
    ;;
  unicast)
    simulate unicast -c unicast
    expect sum 'node.1..appl' received 'x == 20'
    expect sum 'node.2..appl' received 'x == 0'
    # 5000 B, a signature of 2420 and a certificate of about 3800.
    expect sum pqc frameBytes:count 'x == 20 * 5'
    ;;
  kem-broadcast)
    simulate kem -c kem-broadcast
    expect sum pqc handshakeTime:count 'x == 2'
    expect sum appl received 'x == 40'
    simulate tampered -c kem-broadcast '--**.tamper=1'
    expect sum pqc droppedRejected:count 'x == 40'
    ;;
  replay)
    simulate replay -c replay
    expect sum appl received 'x == 40'
    expect sum pqc droppedReplayed:count 'x == 20'
    expect sum pqc droppedTooOld:count 'x == 20'
    ;;
  overload)
    simulate overload -c overload
    expect sum 'node.1..nic.pqc' droppedReceiverBacklog:count 'x > 0'
    expect max 'node.1..nic.pqc' backlog:max 'x == 4'
    expect sum 'node.2..appl' received 'x == 20'
    ;;
  own-protocol)
    cd "$module/examples/own-protocol"
    simulate own
    # The ESP32-P4's measured key generation, before the key is sent.
    expect sum unit.exchange agreedAt 'x > 0.1226 && x < 0.1226 + 0.002'
    expect sum car.cpu operationTime:count 'x == 2'
    [ "$(awk '$3 == "secretStartsWith" { print $4 }' "$results" | uniq -c | awk '{ print $1 }')" = 2 ]
    ;;
  misuse)
    refused() {
      if simulate misuse "--**.$1" >/dev/null; then return 1; fi
      grep -o "$2" "$out/log"
    }
    refused 'signature="ML-DSA-45"' 'the nearest is .ML-DSA-44'
    refused 'protocol="signd"' 'the nearest is .signed'
    refused 'device="esp32-p5"' 'the nearest is .esp32-'
    refused 'certificateEvery=0' 'certificateEvery must be more than zero'
    refused 'appl.bytes=600000' 'more than the 255 fragments'
    ;;
  *) exit 2 ;;
esac
