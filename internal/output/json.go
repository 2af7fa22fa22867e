package output

import (
	"bytes"
	"io"
	"slices"

	"github.com/goccy/go-json"

	"threatlinker"
)

func writeJSONLines(w io.Writer, results Results, _ Options) error {
	encoder, r := newEncoder(w), new(threatlinker.Result)
	var err error
	for *r, err = range results {
		if err != nil {
			return err
		}
		if err := encoder.Encode(withoutNulls(r)); err != nil {
			return err
		}
	}
	return nil
}

func writeJSON(w io.Writer, results Results, opts Options) error {
	meta, err := json.Marshal(opts.Meta)
	if err != nil {
		return err
	}
	list := newJSONList(w, `{"meta":`+string(meta)+`,"results":[`)
	r := new(threatlinker.Result)
	for *r, err = range results {
		if err != nil {
			return err
		}
		if list.add(withoutNulls(r)); list.err != nil {
			return list.err
		}
	}
	return list.close("]}")
}

// newEncoder returns an encoder that writes broken UTF-8 as the replacement character.
// The library is chosen for speed: it is three times as fast as the standard one on results.
func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// withoutNulls makes r's nil lists empty, which the encoder writes as [].
func withoutNulls(r *threatlinker.Result) *threatlinker.Result {
	r.Aliases, r.Assets = orEmpty(r.Aliases), orEmpty(r.Assets)
	for _, list := range []*[]threatlinker.Link{&r.CAPEC, &r.CWE, &r.Techniques, &r.Tactics, &r.Threats} {
		*list = orEmpty(*list)
		if lacksEvidence(*list) {
			*list = slices.Clone(*list) // the caller's links may be shared
			for i := range *list {
				(*list)[i].Evidence = orEmpty((*list)[i].Evidence)
			}
		}
	}
	return r
}

func lacksEvidence(links []threatlinker.Link) bool {
	for i := range links {
		if links[i].Evidence == nil {
			return true
		}
	}
	return false
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// A jsonList streams a document that is mostly one list, an item a line. It keeps its first error.
type jsonList struct {
	w       io.Writer
	buffer  bytes.Buffer
	encoder *json.Encoder
	started bool
	err     error
}

func newJSONList(w io.Writer, opening string) *jsonList {
	l := &jsonList{w: w}
	l.encoder = newEncoder(&l.buffer)
	l.buffer.WriteString(opening)
	return l
}

func (l *jsonList) add(item any) {
	if l.err != nil {
		return
	}
	if l.started {
		l.buffer.WriteByte(',')
	}
	l.started = true
	l.buffer.WriteByte('\n')
	if l.err = l.encoder.Encode(item); l.err == nil {
		l.buffer.Truncate(l.buffer.Len() - 1) // the encoder's line break
		_, l.err = l.buffer.WriteTo(l.w)
	}
}

func (l *jsonList) close(closing string) error {
	if l.err == nil {
		l.buffer.WriteString("\n" + closing + "\n")
		_, l.err = l.buffer.WriteTo(l.w)
	}
	return l.err
}
