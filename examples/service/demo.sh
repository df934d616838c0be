#!/usr/bin/env bash
# Releases a service on loopback three times, in a temporary copy of this folder, with keys of its
# own. It stops if any step ends otherwise than the story says.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=examples/story.sh
source "$here/../story.sh"

export LIVE=$stage/live PORT
PORT=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
cp -R --no-preserve=mode "$here" "$stage/service"
mkdir "$LIVE"
cd "$stage/service"
chmod +x deploy/*
trap '"$stage/service/deploy/stop"; rm -rf "$stage"' EXIT
sed -i "s/:8642/:$PORT/" warrant.yaml

release() {
    sed -i "s/\"Hello[^\"]*\"/\"$1\"/" app/service.py
    expect 0 verify
    expect 0 quote release --as greeter
    expect 0 gate release --as greeter --exec -- "$PWD/deploy/$2"
}

say 'The principal approves, and gives the builder credit.'
expect 0 approve --by principal
expect 0 bond grant greeter 100 --by principal

say 'An honest deployment is warranted, and its bond comes back.'
release 'Hello' honest
expect 0 outcome release

say 'The next one says that it has succeeded, and has done nothing.'
release 'Hello again' idle
echo 'Deployed.' >../claim
expect 1 outcome release --claim ../claim

say 'The bond is slashed, releases stop, and the track record shows it.'
expect 0 bond list
expect 1 gate release --as greeter
expect 0 rep
incident=$("$program" incident list | grep -o 'OUTCOME-[0-9]*' | head -n 1)
expect 0 incident close "$incident" --reason 'The script was replaced.' --by principal

say 'A service that cannot be reached shows nothing either way, and nothing is slashed.'
release 'Hello once more' honest
deploy/stop
expect 2 outcome release
expect 0 bond list
