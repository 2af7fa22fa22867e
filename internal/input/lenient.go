package input

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	json "github.com/goccy/go-json"
	"golang.org/x/text/width"
)

// A scalar is a string that tools also write as a number.
type scalar string

func (s *scalar) UnmarshalJSON(raw []byte) error {
	switch raw[0] {
	case '"':
		if !bytes.Contains(raw, []byte(`\`)) {
			*s = scalar(raw[1 : len(raw)-1])
			return nil
		}
		return json.Unmarshal(raw, (*string)(s))
	case '{', '[':
		return fmt.Errorf("expected text, not %.40s", raw)
	case 'n':
	default:
		*s = scalar(raw)
	}
	return nil
}

// A list is an array of scalars that tools also write as a single one.
type list []string

func (l *list) UnmarshalJSON(raw []byte) (err error) {
	items := make([]scalar, 1)
	if raw[0] == '[' {
		*l, err = list{}, json.Unmarshal(raw, &items)
	} else {
		err = items[0].UnmarshalJSON(raw)
	}
	for _, item := range items {
		if item != "" {
			*l = append(*l, string(item))
		}
	}
	return err
}

// A score is a CVSS score, or 0 for anything else: a bad one costs only itself.
type score float64

func (s *score) UnmarshalJSON(raw []byte) error {
	var text lenient
	err := text.UnmarshalJSON(raw)
	*s = score(parseScore(string(text)))
	return err
}

// parseScore reads the number that s starts with, with a decimal point or comma, in plain or full-width digits.
func parseScore(s string) float64 {
	number, _, _ := strings.Cut(strings.TrimSpace(width.Fold.String(s)), " ")
	if f, err := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64); err == nil && f > 0 && f <= 10 {
		return f
	}
	return 0
}

// A lenient is a scalar, or empty if it is anything else: a bad one costs only itself.
type lenient string

func (l *lenient) UnmarshalJSON(raw []byte) error {
	if (*scalar)(l).UnmarshalJSON(raw) != nil {
		*l = ""
	}
	return nil
}

// An optional is a part of a finding that is left empty if it has the wrong shape: a bad one costs only itself.
type optional[T any] struct{ value T }

func (o *optional[T]) UnmarshalJSON(raw []byte) error {
	if json.Unmarshal(raw, &o.value) != nil {
		*o = optional[T]{}
	}
	return nil
}

// leaves returns the strings and numbers in a decoded value of any shape. Of an object, it takes one member.
func leaves(value any, member string) (texts []string) {
	switch v := value.(type) {
	case string, float64:
		return []string{fmt.Sprint(v)}
	case []any:
		for _, item := range v {
			texts = append(texts, leaves(item, member)...)
		}
	case map[string]any:
		return leaves(v[member], member)
	}
	return texts
}
