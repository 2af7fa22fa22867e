package text

import (
	"regexp"
	"slices"
	"strings"
)

// denials are how a text starts to say what a flaw is not, or does not do: what precedes the negation, and the rest.
// Most uses of "not", as in "does not check" or "does not prevent XSS", state the flaw itself, so the list is short.
var denials = [...][2]string{
	{"", "not vulnerable to "}, {"", "not susceptible to "}, {"", "not affected by "}, {"", "not to be confused with "},
	{"", "not lead to "}, {"", "not result in "}, {"", "no impact on "}, {"", "no impact to "}, {"", "no evidence of "},
	{"", "not be used to "}, {"", "not be used for "}, {"", "not be exploited to "}, {"", "not be exploited for "},
	{"", "cannot be used to "}, {"", "cannot be used for "}, {"", "cannot be exploited to "}, {"", "cannot be exploited for "},
	{"this is ", "not a "}, {"this is ", "not an "}, {"issue is ", "not a "}, {"issue is ", "not an "}, {", ", "not a "}, {", ", "not an "},
	{"this does ", "not allow "}, {"issue does ", "not allow "}, {"vulnerability does ", "not allow "}, {"flaw does ", "not allow "},
	{"is ", "unrelated to "}, {"is ", "not related to "},
}

func isDenial(text string, at int) bool {
	return slices.ContainsFunc(denials[:], func(d [2]string) bool {
		from, to := at-len(d[0]), at+len(d[1])
		return from >= 0 && to <= len(text) && strings.EqualFold(text[at:to], d[1]) && strings.EqualFold(text[from:at], d[0])
	})
}

var (
	negations = [...]Key{Stem("not"), Stem("no"), Stem("cannot"), Stem("unrelated")}
	// A denial reaches to the end of its clause.
	clauseEnd = regexp.MustCompile(`(?i)[.,;:!?](\s|$)|\n\n|\s(but|although|though|however|yet|while|because|since|so|and|which|that)\s`)
	// traceLine matches a frame or the header of a stack trace, and not its first line, which names the fault.
	traceLine = regexp.MustCompile(`^(?:[^G-Z_g-z]*T?[^G-Z_g-z]*[\w.]+\+0x|[^a-z]*(?:Modules linked in|Hardware name|CPU:))`)
)

func isNegation(t Token) bool {
	return min(t.Key^negations[0], t.Key^negations[1], t.Key^negations[2], t.Key^negations[3]) == 0
}

// hasAddress finds 16 hexadecimal digits in a row, as in a dump of registers.
func hasAddress(line string) bool {
	run := 0
	for _, c := range []byte(line) {
		if run = (run + 1) * (bit(c-'0' < 10) | bit(c-'a' < 6)); run == 16 {
			return true
		}
	}
	return false
}

// claims drops the tokens of denials and stack traces.
func claims(tokens []Token, text string) []Token {
	hasTrace := strings.Contains(text, "+0x")
	if !hasTrace && !slices.ContainsFunc(tokens, isNegation) {
		return tokens
	}
	kept, skipTo, lineEnd := tokens[:0], 0, 0
	for _, t := range tokens {
		start := int(t.Start)
		if hasTrace && start >= lineEnd {
			line, _, _ := strings.Cut(text[start:], "\n")
			lineEnd = start + len(line)
			if len(line) < longestLine && (hasAddress(line) || traceLine.MatchString(line)) {
				skipTo = max(skipTo, lineEnd)
			}
		}
		if start >= skipTo && isNegation(t) && isDenial(text, start) {
			skipTo = len(text)
			if end := clauseEnd.FindStringIndex(text[start:]); end != nil {
				skipTo = start + end[0]
			}
		}
		if start < skipTo {
			continue
		}
		t.Joined = t.Joined && len(kept) > 0 && int(kept[len(kept)-1].End) > skipTo
		kept = append(kept, t)
	}
	return kept
}

// longestLine tells a line of a trace from a paragraph that quotes one.
const longestLine = 200
