package input

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"threatlinker"
	"threatlinker/internal/catalog"
)

// tacticNames holds ATT&CK's tactics by their folded names, old and new, as labelled tables spell them.
var tacticNames = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"reconnaissance": "TA0043", "resourcedevelopment": "TA0042", "initialaccess": "TA0001", "execution": "TA0002",
		"persistence": "TA0003", "privilegeescalation": "TA0004", "defenseevasion": "TA0005", "stealth": "TA0005",
		"defenseimpairment": "TA0112", "credentialaccess": "TA0006", "discovery": "TA0007", "lateralmovement": "TA0008",
		"collection": "TA0009", "commandandcontrol": "TA0011", "exfiltration": "TA0010", "impact": "TA0040",
	}
})

// labelKind returns the kind of labels that a column with a folded name lists, or "".
func labelKind(name string) string {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "labels"), "attack")
	for _, suffix := range []string{"s", "id", "label"} {
		name = strings.TrimSuffix(name, suffix)
	}
	switch name {
	case "capec", "cwe", "technique", "tactic", "threat", "rejected":
		return name
	case "associatedthreat":
		return "threat"
	case "exploitation", "exploitationtechnique":
		return string(threatlinker.Exploitation)
	case "primaryimpact":
		return string(threatlinker.PrimaryImpact)
	case "secondaryimpact":
		return string(threatlinker.SecondaryImpact)
	}
	return ""
}

func isLabelColumn(name string) bool { return labelKind(name) != "" }

// A labelTable gathers a labelled table, in which a vulnerability may have a row for each of its labels.
type labelTable struct {
	// kinds has the kind of each column that lists labels, and flags the label of each column of ones and zeros.
	kinds, flags []string
	// cweIsLabel is set where a table has no other labels. Beside others, CWE ids are the record's own.
	cweIsLabel bool
	rows       []*labelledRow
	byContent  map[[2]string]*labelledRow
}

type labelledRow struct {
	ids    []string
	record Record
	labels map[string]list
}

func newLabelTable(header []string) *labelTable {
	t := &labelTable{byContent: map[[2]string]*labelledRow{}}
	for _, name := range header {
		flag := catalog.Normalize(name)
		if flag == "" {
			flag = tacticNames()[fold(name)]
		}
		t.kinds, t.flags = append(t.kinds, labelKind(fold(name))), append(t.flags, flag)
	}
	// A lone column called Impact is prose, not a tactic.
	if len(unique(slices.Clone(t.flags))) <= 2 {
		clear(t.flags)
	}
	t.cweIsLabel = !slices.ContainsFunc(slices.Concat(t.kinds, t.flags), func(kind string) bool { return kind != "" && kind != "cwe" })
	return t
}

func (t *labelTable) add(s *source, r row, ids []string, record Record) error {
	labels := map[string]list{}
	for i, cell := range r.cells[:min(len(r.cells), len(t.kinds))] {
		if kind := t.kinds[i]; kind != "" && (kind != "cwe" || t.cweIsLabel) && withoutPlaceholder(cell) != "" {
			found := labelsIn(kind, cell)
			if len(found) == 0 && !strings.HasPrefix(cell, "NVD-CWE-") {
				return s.skip(fmt.Errorf("%.60q is no %s label", cell, kind))
			}
			labels[kind] = append(labels[kind], found...)
		}
		if t.flags[i] != "" && slices.Contains([]string{"1", "10", "100", "x", "y", "yes", "true"}, fold(cell)) {
			kind := map[string]string{"TA": "tactic", "CA": "capec", "CW": "cwe", "T1": "technique"}[t.flags[i][:2]]
			labels[kind] = append(labels[kind], t.flags[i])
		}
	}
	if t.cweIsLabel {
		record.CWE = nil // or the answer would come with the question
	}
	content := [2]string{strings.Join(ids, " "), record.Description}
	if IsCVE(content[0]) {
		content[1] = ""
	}
	known := t.byContent[content]
	if known == nil {
		known = &labelledRow{ids, record, map[string]list{}}
		t.byContent[content], t.rows = known, append(t.rows, known)
	}
	absorb(&known.record.Vulnerability, &record.Vulnerability)
	for kind, found := range labels {
		known.labels[kind] = append(known.labels[kind], found...)
	}
	return nil
}

var techniquePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bT\d{4}(\.\d{3})?\b`) })

// labelsIn returns the labels in a cell, which may list several, and give names after their ids.
func labelsIn(kind, cell string) (labels []string) {
	switch kind {
	case "capec", "cwe":
		return numberedIDs(strings.ToUpper(kind)+"-", []string{cell})
	case "tactic", "threat", "rejected":
		for item := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune(",;|\n", r) }) {
			item = strings.Trim(item, " \r[]'\"")
			if kind == "tactic" && tacticNames()[fold(item)] != "" {
				item = tacticNames()[fold(item)]
			}
			if kind == "threat" && item != "" {
				labels = append(labels, item)
				continue
			}
			for word := range strings.FieldsSeq(item) {
				if id := catalog.Normalize(strings.Trim(word, "():")); id != "" {
					labels = append(labels, id)
				}
			}
		}
		return labels
	}
	return techniquePattern().FindAllString(cell, -1)
}

func (t *labelTable) emit(s *source) error {
	s.line = nil // a vulnerability may have many rows
	for _, r := range t.rows {
		l := r.labels
		labels := jsonlLabels{l["capec"], l["cwe"], l["technique"], l["tactic"], unique(l["threat"]), l["rejected"], l, nil, ""}
		r.record.Labels, r.record.Generic = labels.normal(), false
		if err := s.emitEach(r.ids, r.record); err != nil {
			return err
		}
	}
	return nil
}
