version: 1

# The workspace is given by `gate.sh`, since this folder is used only as a copy.
project:
  name: Warrant

setup:
  # Without optimizing, the build takes a fraction of the time.
  - run: make -s -j"$(nproc)" CFLAGS=-O0 test-programs

gates:
  merge:
    cover_all_intent: true
