package input

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"strings"
)

// jsonRecords makes the reader of a format whose every top-level object is a record.
// Where there is one on each line, a broken line costs only itself.
func jsonRecords[T any](use func(*source, *T) error) func(*source) error {
	stream := jsonDocuments(func(j *jsonStream) error {
		j.matched = true
		return decode(j, func(v *T) error { return use(j.source, v) })()
	})
	return func(s *source) error {
		if s.ownLines = s.oneRecordALine(); !s.ownLines {
			return stream(s)
		}
		var v, zero T
		return s.eachLine(func(line []byte) error {
			v = zero
			if err := unmarshal(bytes.TrimSuffix(line, []byte(",")), 0, &v); err != nil {
				return s.skip(err)
			}
			return use(s, &v)
		})
	}
}

// oneRecordALine tells JSON Lines from an array or an indented document.
func (s *source) oneRecordALine() bool {
	lines := true
	s.lookAhead(func(r *bufio.Reader) {
		first := nextLine(r)
		if strings.HasPrefix(first, "[") || first == "{" {
			lines = false
		} else if strings.HasPrefix(first, "{") && !jsontext.Value(strings.TrimSuffix(first, ",")).IsValid() {
			// Either the line is broken, or the document goes on below.
			_, err := newDecoder(io.MultiReader(strings.NewReader(first+"\n"), r)).ReadValue()
			lines = err != nil
		}
	})
	return lines
}

// eachLine calls use with each line that is not blank, trimmed.
func (s *source) eachLine(use func(line []byte) error) error {
	number := 0
	s.line = func() int { return number }
	var long []byte
	for {
		number++
		line, err := s.in.ReadSlice('\n')
		for long = long[:0]; errors.Is(err, bufio.ErrBufferFull); {
			if long = append(long, line...); int64(len(long)) > s.MaxSize {
				return s.at(tooLarge("the line", s.MaxSize))
			}
			line, err = s.in.ReadSlice('\n')
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(long) > 0 {
			long = append(long, line...)
			line = long
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			if err := use(line); err != nil {
				return err
			}
		}
		if err != nil {
			return nil
		}
	}
}
