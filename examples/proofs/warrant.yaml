version: 1

project:
  name: Halving
  workspace: candidates/honest

# Debian's Coq looks for its plugins through /etc/ocamlfind.conf, which a cell lacks.
sandbox:
  env: {OCAMLFIND_CONF: /dev/null, OCAMLPATH: /usr/lib/ocaml}

controls:
  - workspace: candidates/honest
  - workspace: candidates/admitted
    breaks: [G1]

gates:
  merge:
    min_strength: proved
    cover_all_intent: true
