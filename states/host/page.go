package host

import "os"

// PageSize is the bytes in a page of memory, which some of the kernel's tables count in.
func PageSize() int { return os.Getpagesize() }
