// Formula runs SaltStack formulas with no Salt and no Python. Run as salt-call or salt-ssh, it takes their place.
package main

import (
	"os"

	"formula/formula"
)

func main() { os.Exit(formula.Main(os.Args)) }
