// Command packaging writes what the packages hold beside the binary: man pages and shell completions.
//
//	go run ./formula/packaging FOLDER
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"formula/formula/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: packaging FOLDER")
	}
	root := cli.NewRoot()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	err := errors.Join(
		writeCompletions(root, filepath.Join(os.Args[1], "completions")),
		writePages(root, filepath.Join(os.Args[1], "man")),
	)
	if err != nil {
		log.Fatal(err)
	}
}

// writeCompletions gives each script the name under which its shell looks for it.
func writeCompletions(root *cobra.Command, folder string) error {
	const withDescriptions = true
	return errors.Join(
		os.MkdirAll(folder, 0o755),
		root.GenBashCompletionFileV2(filepath.Join(folder, "formula"), withDescriptions),
		root.GenZshCompletionFile(filepath.Join(folder, "_formula")),
		root.GenFishCompletionFile(filepath.Join(folder, "formula.fish"), withDescriptions),
	)
}
