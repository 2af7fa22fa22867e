package output

import (
	"bufio"
	"io"
	"sync"
	"time"
)

const (
	bufferSize = 64 << 10
	flushDelay = 20 * time.Millisecond
)

// A timelyWriter buffers a fast stream, yet holds nothing of a slow one for longer than flushDelay.
type timelyWriter struct {
	mu      sync.Mutex
	buffer  *bufio.Writer
	pending *time.Timer
}

func newTimelyWriter(w io.Writer) *timelyWriter {
	return &timelyWriter{buffer: bufio.NewWriterSize(w, bufferSize)}
}

func (t *timelyWriter) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pending == nil {
		t.pending = time.AfterFunc(flushDelay, t.flushDue)
	}
	return t.buffer.Write(p)
}

// flushDue may run after the last flush, when the buffer can belong to someone else.
func (t *timelyWriter) flushDue() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pending != nil {
		t.pending = nil
		_ = t.buffer.Flush() // the buffer keeps an error for the next call
	}
}

func (t *timelyWriter) flush() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pending != nil {
		t.pending.Stop()
		t.pending = nil
	}
	return t.buffer.Flush()
}
