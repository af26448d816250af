package ssh

import (
	"bytes"
	"compress/gzip"
	"slices"
	"sync"
)

// memberSize is how much of the binary goes into each member of the gzip stream.
const memberSize = 2 << 20

// compress packs the members side by side. gzip reads their concatenation as one file.
func compress(content []byte) []byte {
	pieces := slices.Collect(slices.Chunk(content, memberSize))
	members := make([][]byte, len(pieces))
	var working sync.WaitGroup
	for i, piece := range pieces {
		working.Go(func() {
			var member bytes.Buffer
			packer, _ := gzip.NewWriterLevel(&member, gzip.BestSpeed) // fails only for an unknown level
			_, _ = packer.Write(piece)                                // a buffer takes every write
			_ = packer.Close()
			members[i] = member.Bytes()
		})
	}
	working.Wait()
	return slices.Concat(members...)
}
