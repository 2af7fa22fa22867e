package text

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"threatlinker/internal/testenv"
)

func keys(s string) []Key {
	var keys []Key
	for _, t := range new(Analyzer).Tokens(s) {
		keys = append(keys, t.Key)
	}
	return keys
}

func TestSpellingsGiveTheSameStems(t *testing.T) {
	for a, b := range map[string]string{
		"Cross-Site Scripting":       "xss",
		"SQLi":                       "SQL injections",
		"the overflowed buffers":     "OVERFLOW, buffer!",
		"DoS in version 1.2.3":       "denial of service version",
		"ÜBERLAUF":                   "überlauf",
		"time-of-check, time-of-use": "TOCTOU",
		"fixed.HPP in parser.hpp":    "fixed HTTP parameter pollution in parser",
		`..\ and %2e`:                "../ %5C",
	} {
		if got, want := keys(a), keys(b); len(got) == 0 || !slices.Equal(got, want) {
			t.Errorf("%q gives %v, and %q gives %v", a, got, b, want)
		}
	}
}

// Models store keys, so a change here needs a new model format.
func TestKeysAreStable(t *testing.T) {
	got := keys("overflow ../")
	if want := []Key{3050971251, 462564721}; !slices.Equal(got, want) || Pair(got[0], got[1]) != 3512619268 {
		t.Errorf("keys are %d, and their pair %d", got, Pair(got[0], got[1]))
	}
}

func TestPairsStopAtPunctuation(t *testing.T) {
	doc := new(Document)
	doc.Read("Denial of service. Remote 2 code")
	for pair, want := range map[[2]string]bool{{"denial", "service"}: true, {"service", "remote"}: false, {"remote", "code"}: false} {
		if _, got := doc.Find(Pair(Stem(pair[0]), Stem(pair[1]))); got != want {
			t.Errorf("pair %v found: %v", pair, got)
		}
	}
}

func TestQuotesJoinNeighbours(t *testing.T) {
	doc := new(Document)
	doc.Read("A Stored XSS flaw, via the Name field")
	var terms []Term
	for _, word := range []string{"site", "name", "stored", "cross", "via"} {
		term, _ := doc.Find(Stem(word))
		terms = append(terms, term)
	}
	if got, want := doc.AppendQuotes(nil, terms), []string{"stored xss", "the name"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAcronymsAreSorted(t *testing.T) {
	if !slices.IsSortedFunc(acronyms, func(a, b acronym) int { return strings.Compare(a.short, b.short) }) {
		t.Error("findAcronym needs them in order")
	}
}

func TestIndexActsLikeAMap(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		added := rapid.SliceOf(rapid.Uint32Range(1, 200)).Draw(t, "keys")
		var index Index
		index.Reset(len(added))
		want := map[Key]int{}
		for i, k := range added {
			_, old := want[Key(k)]
			if index.Add(Key(k), i) == old {
				t.Fatalf("key %d: old is %v", k, old)
			}
			if !old {
				want[Key(k)] = i
			}
		}
		for k := Key(1); k <= 200; k++ {
			value, ok := index.Get(k)
			if wantValue, wantOK := want[k]; value != wantValue || ok != wantOK {
				t.Fatalf("key %d gives %d, %v", k, value, ok)
			}
		}
	})
}

func TestClaimsLeaveOutDenialsAndTraces(t *testing.T) {
	for text, want := range map[string]string{
		"Login is not vulnerable to SQL injection, but leaks names":    "Login but leaks names",
		"This is NOT a buffer overflow but a race":                     "but race",
		"It crashes. The flaw does not allow code execution":           "crashes flaw",
		"It does not prevent injection":                                "not prevent injection",
		"Input that is not a number overflows the heap":                "Input not number overflows heap",
		"BUG: leak in foo+0x1/0x2\n [ 1.5] bar_baz+0x10/0x20\nFree it": "BUG leak foo 0x1 0x2 Free",
	} {
		var doc Document
		doc.ReadClaims(text)
		var words []string
		for _, token := range doc.Tokens {
			words = append(words, text[token.Start:token.End])
		}
		if got := strings.Join(words, " "); got != want {
			t.Errorf("%q keeps %q, want %q", text, got, want)
		}
	}
}

func FuzzTokens(f *testing.F) {
	for _, seed := range []string{"", "XSS via ../..\\%00 in 1.2", "\xff\xc3", "İstanbul ǅ %2", strings.Repeat("a", 100)} {
		f.Add(seed)
	}
	used := new(Analyzer)
	f.Fuzz(func(t *testing.T, s string) {
		tokens := used.Tokens(s)
		if again := new(Analyzer).Tokens(s); !slices.Equal(tokens, again) {
			t.Fatalf("the cache changes %v to %v", tokens, again)
		}
		var start int32
		for i, token := range tokens {
			if token.Key == 0 || token.Start < start || token.End <= token.Start || int(token.End) > len(s) || i == 0 && token.Joined {
				t.Fatalf("bad token %d: %+v", i, token)
			}
			start = token.Start
		}
		if kept := claims(tokens, s); len(kept) > 0 && kept[0].Joined {
			t.Fatal("the first claim is joined to nothing")
		}
	})
}

// FuzzScan holds the scanner's arithmetic on bytes against a regular expression.
func FuzzScan(f *testing.F) {
	for _, seed := range []string{"", "Az09@[`{/: x", "abcdefgh abcdefghijklmnop abcdefghijklmnopq", "12 a1 naïve İ\xff", "1234567890123456a ../%2f", strings.Repeat("a", 41)} {
		f.Add(seed)
	}
	run := regexp.MustCompile(`(\.\.[/\\]|\.\. )\(?|%[0-9][0-9a-fA-F]|[\pL0-9]+`)
	f.Fuzz(func(t *testing.T, s string) {
		var got, want []string
		for _, w := range new(scanner).scan(s) {
			got = append(got, s[w.start:w.end])
		}
		for _, match := range run.FindAllString(s, -1) {
			if match != ".. " && len(match) <= longestWord && strings.Trim(match, "0123456789") != "" {
				want = append(want, strings.TrimSuffix(match, "("))
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
