package jinja

import (
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// maxMemory is how far the heap may grow during one render. It stops a loop that keeps many values, each within its own limit.
const maxMemory = 1 << 30

// memoryInterval is longer than most renders, which so never measure the heap.
const memoryInterval = 10 * time.Millisecond

// memoryWatch has a render look at the heap now and then.
type memoryWatch struct {
	due   atomic.Bool
	timer *time.Timer
	first uint64 // the heap at the first look
}

func (w *memoryWatch) start() { w.timer = time.AfterFunc(memoryInterval, func() { w.due.Store(true) }) }

func (w *memoryWatch) stop() { w.timer.Stop() }

// look aborts if the render holds too much.
func (w *memoryWatch) look() {
	w.due.Store(false)
	if heap := heapBytes(); w.first == 0 {
		w.first = heap
	} else if heap > w.first+maxMemory {
		runtime.GC()
		if heapBytes() > w.first+maxMemory {
			fail("the template holds more than the limit of %d MB in memory", maxMemory>>20)
		}
	}
	w.timer.Reset(memoryInterval)
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
