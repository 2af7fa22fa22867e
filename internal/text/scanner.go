package text

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"

	"threatlinker/internal/kernel"
)

const (
	// Longer words are hashes and encoded payloads.
	longestWord = 40
	symbolSize  = 3
	// eachByte repeats a value in all bytes of a word of memory.
	eachByte = 0x0101010101010101
)

// A word is a run of letters and digits with a letter in it, or a symbol that names an attack.
type word struct {
	start, end int32
	// hash is that of its bytes, with ASCII letters in lower case.
	hash uint64
	// parted means that punctuation, or a run that is no word, comes before it.
	parted bool
}

// A scanner finds words, sixteen bytes at a time.
type scanner struct {
	// lower is the text with its ASCII letters in lower case, and then zeros.
	lower []byte
	ascii bool
	words []word
}

// within sets the top bit of each byte of x that is from low to high. Those are ASCII.
func within(x uint64, low, high byte) uint64 {
	const top = 0x80 * eachByte
	seven := x &^ top
	return (seven + uint64(0x80-low)*eachByte) &^ (seven + uint64(0x7f-high)*eachByte) &^ x & top
}

func (s *scanner) setLower(text string) {
	var zeros [32]byte
	s.lower = append(append(s.lower[:0], text...), zeros[:]...)
	var all uint64
	for i := 0; i < len(text); i += 8 {
		x := binary.LittleEndian.Uint64(s.lower[i:])
		binary.LittleEndian.PutUint64(s.lower[i:], x|within(x, 'A', 'Z')>>2)
		all |= x
	}
	s.ascii = all&(0x80*eachByte) == 0
}

// scan returns a text's words, and starts to fetch their places in the cache.
func (s *scanner) scan(text string) []word {
	s.setLower(text)
	lower, words, parted := s.lower, s.words[:0], false
	for i := 0; i < len(text); {
		size, hash, letters := shortRun(lower[i:])
		if size == 16 || lower[i+size] >= utf8.RuneSelf {
			size, hash, letters = anyRun(lower[i:len(text)])
		}
		if size == 0 && (lower[i] == '.' || lower[i] == '%') && symbolAt(text[i:]) != "" {
			size, hash, letters = symbolSize, hashBytes(lower[i:][:symbolSize]), true
		}
		switch {
		case size == 0:
			_, size = utf8.DecodeRuneInString(text[i:])
			parted = parted || isPunctuation(lower[i])
		case !letters || size > longestWord:
			parted = true
		default:
			kernel.Prefetch(cache[hash%cacheSize:][:1])
			words, parted = append(words, word{int32(i), int32(i + size), hash, parted}), false
		}
		i += size
		i += bit(lower[i] == ' ')
	}
	s.words = words
	return words
}

func isPunctuation(c byte) bool {
	const marks uint64 = 1<<'.' | 1<<',' | 1<<';' | 1<<':' | 1<<'!' | 1<<'?'
	return marks>>c&1 != 0
}

// shortRun measures a run of ASCII letters and digits, up to 16 bytes, without a branch.
func shortRun(lower []byte) (size int, hash uint64, letters bool) {
	a, b := binary.LittleEndian.Uint64(lower[:16]), binary.LittleEndian.Uint64(lower[8:16])
	lettersA, lettersB := within(a, 'a', 'z'), within(b, 'a', 'z')
	endsA, endsB := (lettersA|within(a, '0', '9'))^0x80*eachByte, (lettersB|within(b, '0', '9'))^0x80*eachByte
	// The masks cover the bytes before the first that ends the run.
	maskA := (endsA&-endsA)>>7 - 1
	maskB := ((endsB&-endsB)>>7 - 1) & uint64(int64(maskA)>>63)
	size = int((maskA&eachByte + maskB&eachByte) * eachByte >> 56) // the product's top byte is the sum of all
	return size, mix(a&maskA, b&maskB), lettersA&maskA|lettersB&maskB != 0
}

// anyRun measures any run of letters and digits.
func anyRun(lower []byte) (size int, hash uint64, letters bool) {
	for size < len(lower) {
		r, n := utf8.DecodeRune(lower[size:])
		if unicode.IsLetter(r) {
			letters = true
		} else if r < '0' || r > '9' {
			break
		}
		size += n
	}
	return size, hashBytes(lower[:size]), letters
}

func hashBytes(b []byte) (hash uint64) {
	for _, c := range b {
		hash = mix(hash, uint64(c))
	}
	return hash
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0xa0761d6478bd642f, b^0xe7037ed1a0b428db)
	return high ^ low
}

// symbolAt names the dot-dot or percent escape that starts a text, if any does. Those name attacks, so they become tokens.
func symbolAt(s string) string {
	switch {
	case strings.HasPrefix(s, "../"), strings.HasPrefix(s, `..\`), strings.HasPrefix(s, ".. ("):
		return "../"
	case strings.HasPrefix(s, "%00"):
		return "%00"
	case len(s) >= symbolSize && s[0] == '%' && s[1]-'0' < 10 && (s[2]-'0' < 10 || (s[2]|0x20)-'a' < 6):
		return "%xx"
	}
	return ""
}
