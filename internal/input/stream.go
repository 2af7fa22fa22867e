package input

import (
	"bytes"
	"errors"
	"io"
	"os"
	"time"
)

const (
	// streamAfter is how many bytes of records must go by without an asset before an input is taken for a feed.
	streamAfter = 8 << 20
	// patience is how long a pipe may be silent before its writer is taken to be waiting for an answer.
	patience = 20 * time.Millisecond
)

// An idleReader calls idle, on the reading goroutine, when a read has to wait.
type idleReader struct {
	io.Reader
	idle func()
}

func (r idleReader) Read(p []byte) (n int, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		n, err = r.Reader.Read(p)
	}()
	select {
	case <-done:
	case <-time.After(patience):
		r.idle()
		<-done
	}
	return n, err
}

// A lookahead runs mayNameAssets while the file's first records are read.
type lookahead struct {
	path  string
	done  chan struct{}
	found bool
}

func (l *lookahead) start() {
	if l.done == nil {
		l.done = make(chan struct{})
		go func() {
			defer close(l.done)
			l.found = mayNameAssets(l.path)
		}()
	}
}

func (l *lookahead) wait() (found bool) {
	if l.done != nil {
		<-l.done
	}
	return l.found
}

// mayNameAssets looks ahead through a file of JSON Lines, which costs little beside linking it.
// It is false for what cannot be read twice, such as a named pipe.
func mayNameAssets(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return true
	}
	defer f.Close()
	key := []byte(`"assets"`)
	return Unpack(path, f, func(_ string, r io.Reader) error {
		for in := asText(r); ; {
			switch window, err := in.Peek(in.Size()); {
			case bytes.Contains(window, key):
				return errStopped
			case errors.Is(err, io.EOF):
				return nil
			case err != nil:
				return err
			default:
				_, _ = in.Discard(len(window) - len(key)) // they are buffered
			}
		}
	}) != nil
}
