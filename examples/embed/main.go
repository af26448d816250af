// Embed previews and then applies a tree of states from Go, with a state of its own.
// It changes nothing outside a temporary folder. Run it from the repository's root:
//
//	go run ./examples/embed
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"strings"

	"formula/formula"
)

type greetingArgs struct {
	Name string `arg:",required"`
	Whom string `default:"world"`
}

func init() {
	formula.Register(formula.State[greetingArgs]{
		Name:  "greeting.present",
		Doc:   "Keeps a greeting in a file.",
		Check: checkGreeting,
	})
}

func checkGreeting(_ context.Context, machine formula.Reader, args *greetingArgs) (*formula.Change, error) {
	wanted := "Hello, " + args.Whom + "\n"
	found, err := machine.ReadFile(args.Name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if string(found) == wanted {
		return nil, nil
	}
	return &formula.Change{
		Comment: "Greets " + args.Whom,
		Changes: map[string]any{"old": string(found), "new": wanted},
		Apply: func(machine formula.Writer) error {
			return machine.WriteFile(args.Name, strings.NewReader(wanted), formula.Attributes{})
		},
	}, nil
}

func main() {
	if err := run(context.Background(), "examples/embed/salt"); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, root string) error {
	folder, err := os.MkdirTemp("", "embed-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	tree, err := formula.Open(formula.Config{
		FileRoots: []string{root},
		Pillar:    map[string]any{"folder": folder + "/site", "whom": "Go"},
		Settings:  map[string]any{"history": false}, // the folder is thrown away, so there is nothing to undo
		OnEvent: func(event formula.Event) {
			if state, ok := event.(formula.StateFinished); ok {
				fmt.Printf("  %-9s %s %s\n", state.Status, state.Function, state.ID)
			}
		},
	})
	if err != nil {
		return err
	}

	fmt.Println("Preview:")
	if _, err := tree.Preview(ctx, "site"); err != nil {
		return err
	}
	for _, title := range []string{"Apply:", "Apply again:"} {
		fmt.Println(title)
		results, err := tree.Apply(ctx, "site")
		if err != nil {
			return err
		}
		if results.Failed {
			return errors.New("a state failed")
		}
	}
	return nil
}
