// Casetool is what a case's script needs beyond a shell: stable views of replies and files, and a web server.
package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
)

func main() {
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "casetool:", err)
		os.Exit(1)
	}
}

func run(verb string, args []string) error {
	switch verb {
	case "serve": // FOLDER PORT
		return http.ListenAndServe("127.0.0.1:"+args[1], http.FileServer(http.Dir(args[0])))
	case "tree": // PATH...
		for _, path := range args {
			if err := printTree(path); err != nil {
				return err
			}
		}
		return nil
	}
	output, err := io.ReadAll(os.Stdin)
	if verb == "hosts" { // STATUS
		printHosts(string(output), args[0])
	} else {
		printReply(string(output), verb, args[0])
	}
	return err
}
