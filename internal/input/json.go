package input

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"strings"

	json "github.com/goccy/go-json"
)

// A jsonStream walks JSON of any size. It holds only the value being decoded.
type jsonStream struct {
	*source
	dec *jsontext.Decoder
	// fed and newlines count what the decoder has been given.
	fed      int64
	newlines int
	// blank counts the white space that it was given last, all of which it holds until the next token.
	blank int
}

const maxBlank = 16 << 20

var errTooBlank = fmt.Errorf("%w: more than %d MiB of white space in a row", errMalformed, maxBlank>>20)

// members says how to read each wanted member of an object.
type members map[string]func() error

func newDecoder(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// jsonDocuments makes a format's reader from a function that reads one top-level
// object. Several may follow each other, or stand in an array.
func jsonDocuments(read func(*jsonStream) error) func(*source) error {
	return func(s *source) error {
		j := &jsonStream{source: s}
		j.dec = newDecoder(j)
		s.line = func() int { return 1 + j.newlines - bytes.Count(j.dec.UnreadBuffer(), []byte("\n")) }
		document := func() error {
			j.matched = false
			if err := read(j); err != nil || j.matched {
				return err
			}
			return s.at(fmt.Errorf("not %s", s.format.title))
		}
		for {
			var err error
			switch j.dec.PeekKind() {
			case '{':
				err = document()
			case '[', 'n':
				err = j.array(document)
			default:
				if _, err = j.dec.ReadToken(); errors.Is(err, io.EOF) {
					return nil
				} else if err == nil {
					err = s.at(errors.New("expected a JSON object"))
				}
			}
			if err != nil {
				return j.explain(err)
			}
		}
	}
}

// wholeJSON is jsonDocuments for a format that cannot be streamed.
func wholeJSON(read func(*jsonStream) error) func(*source) error {
	return func(s *source) error {
		if err := s.holdWhole(); err != nil {
			return err
		}
		return jsonDocuments(read)(s)
	}
}

// Read feeds the decoder.
func (j *jsonStream) Read(p []byte) (int, error) {
	if j.fed-j.dec.InputOffset() > j.MaxSize {
		return 0, tooLarge("one JSON value", j.MaxSize)
	}
	if j.blank > maxBlank {
		return 0, errTooBlank
	}
	n, err := j.in.Read(p)
	if j.blank += n; len(bytes.TrimSpace(p[:n])) > 0 {
		j.blank = 0
	}
	j.fed += int64(n)
	j.newlines += bytes.Count(p[:n], []byte("\n"))
	return n, err
}

// explain rewords the decoder's errors, with a line in place of an offset.
func (j *jsonStream) explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		unread := j.dec.UnreadBuffer()
		ahead := min(max(syntax.ByteOffset-j.dec.InputOffset(), 0), int64(len(unread)))
		return fmt.Errorf("line %d: %w: %w", j.line()+bytes.Count(unread[:ahead], []byte("\n")), errMalformed, syntax.Err)
	}
	if strings.HasPrefix(err.Error(), "jsontext: ") && errors.Unwrap(err) != nil {
		return errors.Unwrap(err)
	}
	return err
}

// enter reads the opening of an object or array. It returns false for null.
func (j *jsonStream) enter(kind jsontext.Kind) (bool, error) {
	token, err := j.dec.ReadToken()
	switch {
	case err != nil || token.Kind() == 'n':
		return false, err
	case token.Kind() != kind:
		return false, j.at(fmt.Errorf("not %s: expected %s at %s", j.format.title, kind, j.dec.StackPointer()))
	case j.dec.StackDepth() > maxDepth:
		return false, j.at(errTooDeep)
	}
	return true, nil
}

// object reads the wanted members of an object, and skips the rest.
func (j *jsonStream) object(wanted members) error {
	if ok, err := j.enter('{'); !ok {
		return err
	}
	for {
		key, err := j.dec.ReadToken()
		if err != nil || key.Kind() == '}' {
			return err
		}
		read := wanted[key.String()]
		j.matched = j.matched || read != nil
		if read == nil {
			read = j.pass
		}
		if err := read(); err != nil {
			return err
		}
	}
}

// array calls element for each element of an array.
func (j *jsonStream) array(element func() error) error {
	if ok, err := j.enter('['); !ok {
		return err
	}
	for j.dec.PeekKind() != ']' {
		if err := element(); err != nil {
			return err
		}
	}
	_, err := j.dec.ReadToken()
	return err
}

// pass skips a value without holding it.
func (j *jsonStream) pass() error {
	for depth := j.dec.StackDepth(); ; {
		if _, err := j.dec.ReadToken(); err != nil || j.dec.StackDepth() <= depth {
			return err
		}
		if j.dec.StackDepth() > maxDepth {
			return j.at(errTooDeep)
		}
	}
}

// decode returns a reader of one value. A value of the wrong shape is skipped and named.
func decode[T any](j *jsonStream, use func(*T) error) func() error {
	return func() error {
		raw, err := j.dec.ReadValue()
		if err != nil {
			return err
		}
		var v T
		if err := unmarshal(raw, j.dec.StackDepth(), &v); err != nil {
			return j.skip(err)
		}
		return use(&v)
	}
}

// into returns a reader of one value into v.
func into[T any](j *jsonStream, v *T) func() error {
	return decode(j, func(read *T) error { *v = *read; return nil })
}

// each returns a reader of an array, which holds one element at a time.
func each[T any](j *jsonStream, use func(*T) error) func() error {
	return func() error { return j.array(decode(j, use)) }
}

// collect returns a reader of an array that appends to items. A malformed element costs only itself.
func collect[T any](j *jsonStream, items *[]T) func() error {
	return each(j, func(item *T) error { *items = append(*items, *item); return nil })
}

// unmarshal decodes a value that lies depth levels down in its document.
func unmarshal(raw []byte, depth int, v any) error {
	if deeperThan(raw, maxDepth-depth) {
		return errTooDeep
	}
	err := json.Unmarshal(raw, v)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("unexpected %s in %q", wrong.Value, strings.ToLower(wrong.Field))
	}
	if err != nil {
		return fmt.Errorf("%w: %s", errMalformed, strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

func deeperThan(raw []byte, levels int) bool {
	if bytes.Count(raw, []byte("{"))+bytes.Count(raw, []byte("[")) <= levels {
		return false
	}
	quoted := false
	for i := 0; i < len(raw) && levels >= 0; i++ {
		switch c := raw[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			levels--
		case c == '}' || c == ']':
			levels++
		}
	}
	return levels < 0
}
