package train

import (
	"slices"

	"threatlinker/internal/catalog"
	"threatlinker/internal/cvss"
	"threatlinker/internal/input"
	"threatlinker/internal/linear"
	"threatlinker/internal/method"
	"threatlinker/internal/method/learned"
	"threatlinker/internal/text"
)

// A label is a record's right answer for one task.
type label struct {
	*input.Record
	targets []linear.Weight
	weight  float32
	// fold keeps records that resemble each other together.
	fold int
	// habit, if not 0, numbers a labeller whose ways differ from the others'.
	habit int
	// guessed means that the targets are the chances that people would give them.
	guessed bool
}

// written makes a record of a catalog's or the project's own words.
func written(s string) *input.Record {
	return &input.Record{Description: s}
}

// A vectorizer turns texts into the features of their terms, each text once.
type vectorizer struct {
	vocabulary *linear.Vocabulary
	known      map[string][]linear.Feature
	doc        text.Document
	vector     linear.Vector
}

func newVectorizer(vocabulary *linear.Vocabulary) *vectorizer {
	return &vectorizer{vocabulary: vocabulary, known: map[string][]linear.Feature{}}
}

func (v *vectorizer) features(s string) []linear.Feature {
	if v.known[s] == nil {
		v.doc.ReadClaims(s)
		v.vocabulary.Vectorize(&v.vector, &v.doc)
		v.known[s] = slices.Clone(v.vector.Features)
	}
	return v.known[s]
}

func (v *vectorizer) examples(labels []label) []linear.Example {
	examples := make([]linear.Example, len(labels))
	for i, l := range labels {
		examples[i] = linear.Example{Features: v.features(l.Description), Targets: l.targets, Weight: l.weight}
	}
	return examples
}

// inContext returns an example for each of a label's queries.
func (l *label) inContext(reader *learned.Reader) (examples []linear.Example) {
	all := queries(l.Record)
	for _, q := range all {
		reader.Read(&q)
		examples = append(examples, linear.Example{Features: slices.Clone(reader.Features()), Targets: l.targets, Weight: l.weight / float32(len(all))})
	}
	return examples
}

// queries returns a record as text alone and, if it has a CWE or a vector, in full.
// Learning from both makes a model that uses them and never needs them.
func queries(r *input.Record) []method.Query {
	all := []method.Query{{Text: r.Description}}
	if rating, err := cvss.Parse(r.CVSS); err == nil || len(r.CWE) > 0 {
		all = append(all, method.Query{Text: r.Description, CWE: r.CWE, CVSS: rating})
	}
	return all
}

// positions numbers entries by id.
func positions(entries []*catalog.Entry) map[string]int32 {
	at := make(map[string]int32, len(entries))
	for i, e := range entries {
		at[e.ID] = int32(i)
	}
	return at
}

// columnsOf returns the distinct positions of the entries that ids stand for today.
func columnsOf(c *catalog.Catalog, at map[string]int32, ids []string) []int32 {
	var columns []int32
	for _, id := range ids {
		if e := c.Current(id); e != nil {
			if column, ok := at[e.ID]; ok && !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
		}
	}
	return columns
}

// shared returns targets that add up to 1, in which each column after the first counts for later.
func shared(columns []int32, later float32) []linear.Weight {
	targets := certain(columns...)
	total := 1 + later*float32(len(columns)-1)
	for i := range targets {
		targets[i].Value = later / total
	}
	if len(targets) > 0 {
		targets[0].Value = 1 / total
	}
	return targets
}

// certain returns a target of 1 for each column.
func certain(columns ...int32) []linear.Weight {
	var targets []linear.Weight
	for _, c := range columns {
		targets = append(targets, linear.Weight{Column: c, Value: 1})
	}
	return targets
}
