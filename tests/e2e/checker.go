// Checks the proof on standard input with Go's sumdb packages: checker VERIFIER-KEY ENTRY.
package main

import (
	"io"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	proof, checkpoint, _ := strings.Cut(string(must(io.ReadAll(os.Stdin))), "\n\n")
	verifier := must(note.NewVerifier(os.Args[1]))
	tree := strings.Split(must(note.Open([]byte(checkpoint), note.VerifierList(verifier))).Text, "\n")

	lines := strings.Split(proof, "\n")
	index := must(strconv.ParseInt(strings.TrimPrefix(lines[1], "index "), 10, 64))
	var path tlog.RecordProof
	for _, hash := range lines[2:] {
		path = append(path, must(tlog.ParseHash(hash)))
	}
	size, root := must(strconv.ParseInt(tree[1], 10, 64)), must(tlog.ParseHash(tree[2]))
	must(0, tlog.CheckRecord(path, size, root, index, tlog.RecordHash([]byte(os.Args[2]))))
}
