package main

import (
	"context"
	"fmt"
)

func Example() {
	fmt.Println(run(context.Background(), "salt"))
	// Output:
	// Preview:
	//   pending   file.directory folder
	//   pending   greeting.present greeting
	// Apply:
	//   changed   file.directory folder
	//   changed   greeting.present greeting
	// Apply again:
	//   unchanged file.directory folder
	//   unchanged greeting.present greeting
	// <nil>
}
