// Package text turns descriptions into stems: lower case, without punctuation,
// numbers or stop words, and with acronyms spelled out.
package text

import (
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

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
	// Longer words are hashes and encoded payloads.
	longestWord = 40
)

// An Analyzer splits texts into tokens. The zero value is ready, and is not safe for concurrent use.
type Analyzer struct{ tokens []Token }

// A word is what analysis found. Its high bits are the rest of the hash that filed it in the cache.
// Its low 32 are its stem, or 0 for a stop word, or else the place of its acronym.
type word uint64

const (
	acronymBit word = 1 << 32
	hashBits        = ^word(1<<33 - 1)
)

// cache serves all Analyzers, since stemming is slow and most words recur.
var cache [cacheSize]atomic.Uint64

// Tokens returns the tokens of a text. They are valid until the next call.
func (a *Analyzer) Tokens(text string) []Token {
	a.tokens = a.tokens[:0]
	joined := false
	for i := 0; i < len(text); {
		if text[i] == ' ' || text[i] == '-' {
			i++
			continue
		}
		end, hash, letters := scanWord(text, i)
		switch {
		case end == i:
			end, joined = a.symbol(text, i, joined)
		case !letters || end-i > longestWord:
			joined = false
		default:
			joined = a.word(text, i, end, hash, joined)
		}
		i = end
	}
	return a.tokens
}

// scanWord finds the end of the run of letters and digits at i, and hashes it in lower case.
func scanWord(text string, i int) (end int, hash uint64, letters bool) {
	hash = fnvOffset
	for i < len(text) {
		c := text[i]
		switch {
		case (c|0x20)-'a' < 26:
			hash, letters = (hash^uint64(c|0x20))*fnvPrime, true
			i++
		case c-'0' < 10:
			hash = (hash ^ uint64(c)) * fnvPrime
			i++
		case c < utf8.RuneSelf:
			return i, hash, letters
		default:
			r, size := utf8.DecodeRuneInString(text[i:])
			if !unicode.IsLetter(r) {
				return i, hash, letters
			}
			hash, letters = (hash^uint64(unicode.ToLower(r)))*fnvPrime, true
			i += size
		}
	}
	return i, hash, letters
}

// word adds the tokens of a word, and reports whether the next token is joined to one.
func (a *Analyzer) word(text string, start, end int, hash uint64, joined bool) bool {
	slot := &cache[hash%cacheSize]
	w := word(slot.Load())
	if w&hashBits != word(hash)&hashBits {
		w = word(hash)&hashBits | analyze(strings.ToLower(text[start:end]))
		slot.Store(uint64(w))
	}
	switch {
	case w&acronymBit != 0 && isExtension(text, start, end):
		return false
	case w&acronymBit != 0:
		for _, key := range expansions()[uint32(w)] {
			a.tokens = append(a.tokens, Token{key, int32(start), int32(end), joined})
			joined = true
		}
	case Key(w) != 0:
		a.tokens = append(a.tokens, Token{Key(w), int32(start), int32(end), joined})
	default:
		return joined
	}
	return true
}

func analyze(lower string) word {
	if isStopWord(lower) || isVersion(lower) {
		return 0
	}
	if i, ok := findAcronym(lower); ok {
		return acronymBit | word(i)
	}
	return word(Stem(lower))
}

// isExtension tells the end of parser.hpp from an attack's acronym, which starts a sentence only in capitals.
func isExtension(text string, start, end int) bool {
	return start > 0 && text[start-1] == '.' && text[start:end] == strings.ToLower(text[start:end])
}

// symbol passes over what is not a word. Dot-dot and percent escapes name attacks, so they become tokens.
func (a *Analyzer) symbol(text string, i int, joined bool) (end int, stillJoined bool) {
	rest, name, size := text[i:], "", 3
	switch {
	case strings.HasPrefix(rest, "../"), strings.HasPrefix(rest, `..\`), strings.HasPrefix(rest, ".. ("):
		name = "../"
	case strings.HasPrefix(rest, "%00"):
		name = "%00"
	case len(rest) > 2 && rest[0] == '%' && rest[1]-'0' < 10 && (rest[2]-'0' < 10 || (rest[2]|0x20)-'a' < 6):
		name = "%xx"
	default:
		r, size := utf8.DecodeRuneInString(rest)
		return i + size, joined && !strings.ContainsRune(".,;:!?", r)
	}
	a.tokens = append(a.tokens, Token{hashOf(name), int32(i), int32(i + size), joined})
	return i + size, true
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
