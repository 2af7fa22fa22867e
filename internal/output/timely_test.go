package output

import (
	"bufio"
	"strings"
	"testing"
)

func TestLateTimerLeavesAReusedBufferAlone(t *testing.T) {
	var first, second strings.Builder
	buffer := bufio.NewWriterSize(&first, bufferSize)
	w := newTimelyWriter(buffer)
	if _, err := w.Write([]byte("ours")); err != nil {
		t.Fatal(err)
	}
	if err := w.flush(); err != nil {
		t.Fatal(err)
	}
	buffer.Reset(&second)
	if _, err := buffer.WriteString("theirs"); err != nil {
		t.Fatal(err)
	}
	if w.flushDue(); first.String() != "ours" || second.Len() > 0 {
		t.Errorf("wrote %q and %q", first.String(), second.String())
	}
}
