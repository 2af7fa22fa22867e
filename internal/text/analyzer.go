// Package text turns descriptions into stems: lower case, without punctuation,
// numbers or stop words, and with acronyms spelled out.
package text

import (
	"strings"
	"sync/atomic"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// A Key stands for a stem or a pair of stems. It is never zero.
// Keys are stored in model files, so the way they are made must not change.
type Key uint32

// Pair returns the key of one stem followed by another.
func Pair(a, b Key) Key { return fold((uint64(a)<<32 | uint64(b)) * 0x9e3779b97f4a7c15) }

func fold(h uint64) Key { return max(Key(h>>32^h), 1) }

// A Token is one stem of a text.
type Token struct {
	Key Key
	// Start and End are the byte offsets of the word. The stems of an acronym all have the acronym's.
	Start, End int32
	// Joined means that only spaces, hyphens and stop words part it from the token before.
	Joined bool
}

const (
	fnvOffset = 14695981039346656037
	fnvPrime  = 1099511628211
	cacheSize = 1 << 18
)

// An Analyzer splits texts into tokens. The zero value is ready, and is not safe for concurrent use.
type Analyzer struct {
	scanner scanner
	tokens  []Token
}

// An analysis is what was found out about a word. Its high bits are the rest of the hash that filed it
// in the cache. Its low 32 are its stem, or 0 for a stop word, or else the place of its acronym.
type analysis uint64

const (
	acronymBit analysis = 1 << 32
	hashBits            = ^analysis(1<<33 - 1)
)

// cache serves all Analyzers, since stemming is slow and most words recur.
var cache [cacheSize]atomic.Uint64

// Tokens returns the tokens of a text. They are valid until the next call.
func (a *Analyzer) Tokens(text string) []Token {
	words := a.scanner.scan(text)
	tokens, joined := a.tokens[:0], false
	for i := range words {
		w := &words[i]
		slot := &cache[w.hash%cacheSize]
		found := analysis(slot.Load())
		if found&hashBits != analysis(w.hash)&hashBits {
			found = analysis(w.hash)&hashBits | analyze(strings.ToLower(text[w.start:w.end]))
			slot.Store(uint64(found))
		}
		joined = bit(joined)&^bit(w.parted) != 0
		switch {
		case found&acronymBit == 0:
			// A stop word is written and then dropped, since a branch on it could not be predicted.
			isStem := bit(Key(found) != 0)
			tokens = append(tokens, Token{Key(found), w.start, w.end, joined})[:len(tokens)+isStem]
			joined = bit(joined)|isStem != 0
		case isExtension(text, int(w.start), int(w.end)):
			joined = false
		default:
			for _, key := range expansions()[uint32(found)] {
				tokens, joined = append(tokens, Token{key, w.start, w.end, joined}), true
			}
		}
	}
	a.tokens = tokens
	return tokens
}

func bit(b bool) (n int) {
	if b {
		n = 1
	}
	return n
}

func analyze(lower string) analysis {
	if name := symbolAt(lower + "("); name != "" { // a word holds only the first three bytes of ".. ("
		return analysis(hashOf(name))
	}
	if isStopWord(lower) || isVersion(lower) {
		return 0
	}
	if i, ok := findAcronym(lower); ok {
		return acronymBit | analysis(i)
	}
	return analysis(Stem(lower))
}

// isExtension tells the end of parser.hpp from an attack's acronym, which starts a sentence only in capitals.
func isExtension(text string, start, end int) bool {
	return start > 0 && text[start-1] == '.' && text[start:end] == strings.ToLower(text[start:end])
}

// Stem returns the key of a lower-case word.
func Stem(lower string) Key {
	// Snowball changes only words that end in a letter, and leaves short ones alone.
	if len(lower) > 2 && lower[len(lower)-1] > '9' {
		env := snowballstem.NewEnv(lower)
		english.Stem(env)
		lower = env.Current()
	}
	return hashOf(lower)
}

func hashOf(s string) Key {
	hash := uint64(fnvOffset)
	for i := range len(s) {
		hash = (hash ^ uint64(s[i])) * fnvPrime
	}
	return fold(hash)
}

// isVersion knows v2, R2 and SP1.
func isVersion(lower string) bool {
	prefix := strings.TrimRight(lower, "0123456789")
	return prefix != lower && (prefix == "v" || prefix == "r" || prefix == "sp")
}

// isStopWord leaves out "not", "without", "after" and the like, which tell flaws apart.
func isStopWord(lower string) bool {
	switch lower {
	case "a", "an", "the", "and", "or", "of", "in", "on", "at", "to", "for", "by", "as", "with", "from",
		"is", "are", "was", "were", "be", "been", "being", "has", "have", "had", "do", "does", "did",
		"it", "its", "this", "that", "these", "those", "which", "who", "there", "their", "they",
		"can", "could", "may", "might", "will", "would", "s", "x", "aka":
		return true
	}
	return false
}
