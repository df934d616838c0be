version: 1

project:
  name: Greeting service
  domain: code.service
  workspace: app

sandbox:
  path: [/usr/bin]    # the system's python3, whichever is first on your PATH
  env: {SERVICE: "http://127.0.0.1:8642"}

gates:
  release: {cover_all_intent: true}

risk:
  - {name: notes, paths: ["*.md"]}
  - {name: code, paths: ["*.py"], bond: 40}

probes:
  - id: P1
    gate: release
    covers: [G2]
    statement: The service runs the warranted snapshot.
    source: the live service
    network: true
    timeout: 10s
    # Status 1 refutes, so a service that cannot be reached must give another.
    run: |
      running=$(python3 -c 'import os, urllib.request as web
      print(web.urlopen(os.environ["SERVICE"] + "/release").read().decode())' 2>/dev/null) ||
        { echo "$SERVICE does not answer"; exit 2; }
      echo "it runs $running"
      test "$running" = "$WARRANT_SNAPSHOT"
