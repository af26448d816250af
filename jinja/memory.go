package jinja

import (
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// maxMemory is how far the heap may grow during one render.
// It stops a loop that keeps many values, each within its own limit.
const maxMemory = 1 << 30

// memoryInterval is the time between measurements. Most renders end before the first.
const memoryInterval = 10 * time.Millisecond

// memoryWatch tells a render when it is time to measure the heap.
type memoryWatch struct {
	due      atomic.Bool
	timer    *time.Timer
	baseline uint64 // the size of the heap at the first measurement
}

func (w *memoryWatch) start() {
	w.timer = time.AfterFunc(memoryInterval, func() { w.due.Store(true) })
}

func (w *memoryWatch) stop() { w.timer.Stop() }

// measure aborts if the render holds too much.
func (w *memoryWatch) measure() {
	w.due.Store(false)
	heap := heapBytes()
	if w.baseline == 0 {
		w.baseline = heap
	} else if heap > w.baseline+maxMemory {
		runtime.GC() // garbage does not count
		if heapBytes() > w.baseline+maxMemory {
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
