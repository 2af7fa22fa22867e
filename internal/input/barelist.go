package input

import (
	"fmt"
	"slices"
	"strings"

	"threatlinker"
)

// splitIDs parts a row without a header into its ids and its other cells.
// An id counts at the start of a cell or after one word, and never further into a sentence.
func splitIDs(cells []string) (ids, others []string) {
	if isComment(cells) {
		return nil, nil
	}
	prose := false
	for i, cell := range cells {
		found, rest := CutIDs(cell)
		if word, after, _ := strings.Cut(strings.Replace(cell, "\t", " ", 1), " "); len(found) == 0 && len(ids) == 0 {
			if numbered := isDigits(strings.TrimRight(word, ".)")); numbered || isIDs(after) {
				if found, rest = CutIDs(after); len(found) > 0 && !numbered {
					others = append(others, strings.TrimSuffix(word, ":"))
				}
			} else if link := findIDs(word); after == "" && strings.HasPrefix(word, "http") && len(link) == 1 {
				found, rest = link, ""
			}
		}
		if len(found) == 0 || prose && (len(ids) > 0 || rest != "" || strings.HasSuffix(cell, ".") || slices.ContainsFunc(cells[i+1:], isPhrase)) {
			found, rest = nil, cell
		}
		if ids = append(ids, found...); rest != "" {
			others, prose = append(others, rest), prose || isPhrase(rest)
		}
	}
	return ids, others
}

func isPhrase(cell string) bool { return strings.Count(cell, " ") >= 2 }

func (l *listReader) addBare(cells []string) error {
	ids, others := splitIDs(cells)
	if len(ids) == 0 {
		if isComment(cells) || fold(strings.Join(cells, "")) == "" || !l.started && !strings.HasPrefix(fold(cells[0]), "cve1") && !strings.HasPrefix(fold(cells[0]), "cve2") {
			return nil
		}
		return l.skip(fmt.Errorf("no CVE id in %.60q; a header such as id,description says what the columns are", strings.Join(cells, ",")))
	}
	l.started = true
	return l.emitBare(ids, others, l.hostAt)
}

// emitBare takes a word such as web01 or 10.0.0.5, or any word at hostAt, for a host, and
// what runs from the first phrase on for a description.
func (s *source) emitBare(ids, others []string, hostAt int) error {
	var record Record
	var text []string
	for i, cell := range others {
		cell, _, _ = strings.Cut(" "+cell, " #")
		switch cell = strings.TrimSpace(cell); {
		case (looksLikeHost(cell) || i == hostAt && cell != "" && !strings.Contains(cell, " ")) && record.Assets == nil:
			record.Assets = []threatlinker.Asset{s.cover(threatlinker.Asset{Name: cell})}
		case strings.Contains(cell, " ") || text != nil:
			text = append(text, cell)
		}
	}
	record.Description = strings.Join(text, ", ")
	record.Generic = strings.Count(record.Description, " ") < 8 // a note, which the store can better
	return s.emitEach(ids, record)
}

func looksLikeHost(word string) bool {
	if word == "" || strings.ContainsAny(word, " \t()") || strings.HasPrefix(word, "CVSS:") || strings.HasPrefix(fold(word), "cwe") {
		return false
	}
	if isDigits(fold(word)) { // an address, but no score or date
		return strings.Count(word, ".") == 3 || strings.Count(word, ":") > 2
	}
	return strings.ContainsAny(strings.TrimRight(word, ".:"), "0123456789.-:")
}

// readText reads text that the user has named as such: each line is ids, a description, or both.
func readText(s *source) error {
	return s.eachLine(func(line []byte) error {
		cells := []string{string(line)}
		if isComment(cells) {
			return nil
		}
		if ids, others := splitIDs(cells); len(ids) > 0 {
			return s.emitBare(ids, others, -1)
		}
		return s.emit(&Record{Description: cells[0]})
	})
}
