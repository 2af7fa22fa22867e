package input

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

const (
	lookAheadSize = 4 << 20
	// sampleSize is how much of a text is looked at to tell what it is.
	sampleSize = 64 << 10
)

// lookAhead lets look read the start of the input, and then puts it back.
// It waits for no more than look asks for, so a live stream is not held up.
func (s *source) lookAhead(look func(*bufio.Reader)) {
	var head bytes.Buffer
	look(bufio.NewReader(io.TeeReader(io.LimitReader(s.in, lookAheadSize), &head)))
	s.in = bufio.NewReader(io.MultiReader(&head, s.in))
}

// sample returns the start of the input.
func (s *source) sample() (head []byte, err error) {
	s.lookAhead(func(r *bufio.Reader) { head, err = io.ReadAll(io.LimitReader(r, sampleSize)) })
	return head, err
}

// nextLine returns the next line that is not blank, trimmed, or "" at the end.
func nextLine(r *bufio.Reader) string {
	for {
		line, err := r.ReadString('\n')
		if line = strings.TrimSpace(line); line != "" || err != nil {
			return line
		}
	}
}

// detect returns the input's reader. It sets s.format, unless that takes reading an XML root or a table's header.
func (s *source) detect() (func(*source) error, error) {
	first, err := ' ', error(nil)
	s.lookAhead(func(r *bufio.Reader) {
		for err == nil && unicode.IsSpace(first) {
			first, _, err = r.ReadRune()
		}
	})
	named := s.format
	switch {
	case errors.Is(err, io.EOF) && named != nil && named.name == "nuclei": // other scanners leave nothing only when they fail
		return readNothing, nil
	case errors.Is(err, io.EOF) && named == nil && s.Warn != nil && isNamedForNuclei(s.name):
		s.warnf("it is empty, which is read as a clean scan by Nuclei; a failed scan looks the same")
		return readNothing, nil
	case errors.Is(err, io.EOF):
		return nil, ErrEmpty
	case err != nil:
		return nil, err
	case named == nil && first == '<', named != nil && named.xml != nil && first == '<':
		return readXML, nil
	case named == nil:
		return s.detectText(first == '{' || first == '[')
	case named.json != nil:
		return named.json, nil
	case named.name == "text":
		return readText, nil
	case named.isList() || named.row != nil:
		return readDelimited, nil
	}
	return nil, fmt.Errorf("not %s", named.title)
}

// isNamedForNuclei goes by a file's name or its folder's, which is all that an empty file has.
func isNamedForNuclei(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(filepath.Base(name), "nuclei") || filepath.Base(filepath.Dir(name)) == "nuclei"
}

// detectText tells the kinds of JSON from each other and from tables.
func (s *source) detectText(opensJSON bool) (func(*source) error, error) {
	if opensJSON {
		s.lookAhead(func(r *bufio.Reader) { s.format = detectJSON(r, false) })
		if s.format != nil {
			return s.format.json, nil
		}
	}
	head, err := s.sample()
	if err != nil {
		return nil, err
	}
	text := string(bytes.Join(bytes.Fields(head), nil))
	if text == "null" || text == "[]" {
		if s.Warn == nil { // the caller could not tell it from a file that was read
			return nil, ErrEmpty
		}
		s.warnf("it holds only %s, which is read as a clean scan", text)
		return readNothing, nil
	}
	// JSON Lines may start with a broken line.
	for line := range bytes.Lines(head) {
		if line[0] == '{' && bytes.HasSuffix(bytes.TrimRight(line, ", \r\n"), []byte("}")) {
			if s.format = detectJSON(bytes.NewReader(line), true); s.format != nil {
				return s.format.json, nil
			}
		}
	}
	switch binary := bytes.Count(head, []byte{0}) > 1+len(head)/500; {
	case binary:
		return nil, errNoFormat
	case strings.HasPrefix(strings.TrimLeft(text, "["), "{"):
		return nil, cmp.Or(brokenJSON(head), errNoFormat)
	}
	return func(s *source) error {
		err := readListOrProse(s)
		if errors.Is(err, ErrUnknown) {
			return cmp.Or(textBeforeJSON(head), err)
		}
		return err
	}, nil
}

// brokenJSON names the mistake that ended detection early, if there is one.
func brokenJSON(head []byte) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](newDecoder(bytes.NewReader(head)).SkipValue())
	if !ok || errors.Is(syntax, io.ErrUnexpectedEOF) {
		return nil
	}
	line := 1 + bytes.Count(head[:syntax.ByteOffset], []byte("\n"))
	return fmt.Errorf("%w: line %d: %w: %w", ErrUnknown, line, errMalformed, syntax.Err)
}

// textBeforeJSON recognises a report that was saved together with its scanner's log.
func textBeforeJSON(head []byte) error {
	number := 0
	for line := range bytes.Lines(head) {
		if number++; number > 1 && string(bytes.TrimRight(line, "\r\n")) == "{" {
			return fmt.Errorf("%w: JSON starts on line %d; remove the text around it", ErrUnknown, number)
		}
	}
	return nil
}

func readNothing(*source) error { return nil }

// detectJSON goes by the keys of the first object. Two hints are no keys: "only" holds for an
// object whose one member is empty, and "record" for one that looks like a line of JSON Lines.
func detectJSON(r io.Reader, oneLine bool) *format {
	dec := newDecoder(r)
	seen := map[string]bool{}
	publicID := false
	var keys []string // the key in force in each open object
	for {
		token, err := dec.ReadToken()
		if err != nil || dec.StackDepth() > maxDepth {
			break
		}
		if token.Kind() == '{' {
			keys = append(keys, "")
		} else if token.Kind() == '}' {
			keys = keys[:len(keys)-1]
		} else if kind, n := dec.StackIndex(dec.StackDepth()); kind == '{' && n%2 == 1 && len(keys) <= 3 {
			keys[len(keys)-1] = token.String()
			if path := strings.Join(keys, "."); !seen[path] {
				seen[path] = true
				if f := findFormat(func(f *format) bool { return slices.Contains(f.marks, path) }); f != nil {
					return f
				}
			}
		} else if len(keys) == 1 && slices.Contains([]string{"id", "cve", "cve_id"}, keys[0]) {
			publicID = publicID || isIDs(token.String())
		}
		if len(keys) == 0 && token.Kind() != '[' {
			break
		}
	}
	seen["only"], seen["record"] = len(seen) == 1, publicID || seen["description"] && (seen["id"] || oneLine) || mostlyRecordKeys(seen)
	// A description is JSON Lines' own, whatever else its writer has put beside it.
	return findFormat(func(f *format) bool {
		return (!seen["description"] || f.name == "jsonl") && anySet(f.hints, func(key string) bool { return seen[key] })
	})
}

// mostlyRecordKeys tells a record from the many other JSON files that have an id or a description.
func mostlyRecordKeys(seen map[string]bool) bool {
	balance := 0
	for path := range seen {
		if slices.Contains(strings.Fields("id cve cve_id aliases description cwe capec cvss cvss_score assets labels"), path) {
			balance++
		} else if !strings.Contains(path, ".") {
			balance--
		}
	}
	return balance > 0
}
