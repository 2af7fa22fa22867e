package tokenizer

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"threatlinker/internal/hub"
)

// A Family names the special tokens of a kind of network, and tells its kind of tokenizer.
type Family struct {
	BytePairs, Unigram              bool
	First, Last, Unknown, Pad, Mask string
}

// spec is what matters here of tokenizer.json.
type spec struct {
	AddedTokens  []addedToken `json:"added_tokens"`
	Normalizer   normalizer   `json:"normalizer"`
	PreTokenizer struct {
		Type           string `json:"type"`
		AddPrefixSpace bool   `json:"add_prefix_space"`
	} `json:"pre_tokenizer"`
	Model struct {
		Vocabulary    map[string]int32 `json:"vocab"`
		Merges        []pair           `json:"merges"`
		Prefix        string           `json:"continuing_subword_prefix"`
		MaxWordLength int              `json:"max_input_chars_per_word"`
	} `json:"model"`
	// scores holds a Unigram model's log-probability of each id.
	scores []float64
}

type normalizer struct {
	Type         string `json:"type"`
	Clean        bool   `json:"clean_text"`
	SplitChinese bool   `json:"handle_chinese_chars"`
	StripAccents *bool  `json:"strip_accents"`
	Lowercase    bool   `json:"lowercase"`
}

// A pair is written as "a b" or, in newer files, as ["a", "b"].
type pair [2]string

func parsePair(text string) pair {
	left, right, _ := strings.Cut(text, " ")
	return pair{left, right}
}

func (p *pair) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[2]string)(p))
	}
	var text string
	err := json.Unmarshal(data, &text)
	*p = parsePair(text)
	return err
}

// Load reads tokenizer.json or, from a model that has none, the files of the older layout.
func Load(files hub.Files, family Family) (*Tokenizer, error) {
	var s spec
	read := s.read
	if family.Unigram {
		read = s.readUnigram
	}
	if err := read(files, family); err != nil {
		return nil, err
	}
	t, err := s.build(family)
	if err != nil {
		return nil, fmt.Errorf("tokenizer: %w", err)
	}
	return t, nil
}

func (s *spec) read(files hub.Files, family Family) error {
	data, err := files.Read("tokenizer.json")
	if errors.Is(err, fs.ErrNotExist) {
		return s.readOlder(files, family)
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(data, s); err != nil {
		return fmt.Errorf("tokenizer.json is damaged, or is neither WordPiece nor byte-level BPE: %w", err)
	}
	return nil
}

func (s *spec) build(family Family) (t *Tokenizer, err error) {
	t = &Tokenizer{}
	for _, name := range []string{family.First, family.Last, family.Unknown} {
		if _, ok := s.id(name); !ok && name != "" {
			return nil, fmt.Errorf("the vocabulary lacks %s", name)
		}
	}
	if first, _ := s.id(family.First); family.First != "" {
		t.first = []int32{first}
	}
	t.last, _ = s.id(family.Last)
	if t.model, err = s.model(family); err != nil {
		return nil, err
	}

	lowest := int32(0)
	count := func(id int32) { lowest, t.size = min(lowest, id), max(t.size, int(id)+1) }
	for _, id := range s.Model.Vocabulary {
		count(id)
	}
	raw, normalized := map[string]addedToken{}, map[string]addedToken{}
	for _, token := range s.AddedTokens {
		count(token.ID)
		switch {
		case token.SingleWord:
			return nil, fmt.Errorf("the added token %q is single_word, which is not supported", token.Content)
		case token.Normalized:
			normalized[t.model.normalize(token.Content)] = token
		default:
			raw[token.Content] = token
		}
	}
	if lowest < 0 {
		return nil, fmt.Errorf("the vocabulary has the id %d", lowest)
	}
	if t.raw, err = newAddedTokens(raw); err != nil {
		return nil, err
	}
	t.normalized, err = newAddedTokens(normalized)
	return t, err
}

func (s *spec) id(token string) (int32, bool) {
	for _, added := range s.AddedTokens {
		if added.Content == token {
			return added.ID, true
		}
	}
	id, ok := s.Model.Vocabulary[token]
	return id, ok
}

func (s *spec) model(family Family) (model, error) {
	if family.Unigram {
		return s.unigram(family), nil
	}
	n := s.Normalizer
	switch steps := [2]string{n.Type, s.PreTokenizer.Type}; steps {
	case [2]string{"", "ByteLevel"}:
		return newBytePairs(s.Model.Vocabulary, s.Model.Merges, s.PreTokenizer.AddPrefixSpace)
	case [2]string{"BertNormalizer", "BertPreTokenizer"}:
	default:
		return nil, fmt.Errorf("the normalizer %q with the pre-tokenizer %q is not supported, only WordPiece and byte-level BPE", steps[0], steps[1])
	}
	w := &wordPiece{
		starts: s.Model.Vocabulary, continuations: map[string]int32{}, maxWordLength: cmp.Or(s.Model.MaxWordLength, 100),
		clean: n.Clean, splitChinese: n.SplitChinese, stripAccents: *cmp.Or(n.StripAccents, &n.Lowercase), lowercase: n.Lowercase,
	}
	w.unknown, _ = s.id(family.Unknown)
	for piece, id := range w.starts {
		if rest, ok := strings.CutPrefix(piece, cmp.Or(s.Model.Prefix, "##")); ok {
			w.continuations[rest] = id
		}
	}
	return w, nil
}
