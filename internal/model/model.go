// Package model holds trained weights and their file format.
package model

import (
	"threatlinker/internal/catalog"
	"threatlinker/internal/dense"
	"threatlinker/internal/linear"
)

// A Model is a set of trained weights with the catalog that they refer to. It is read-only once made.
type Model struct {
	// Version is the start of the file's checksum.
	Version string
	// Catalog holds ids, names and relations, and no prose.
	Catalog *catalog.Catalog

	// Vocabulary, Matrix and Bias are one linear model for all outputs. Layout tells them apart.
	Vocabulary *linear.Vocabulary
	Matrix     *linear.Matrix
	Bias       []float32

	// Network, if any, gives a second opinion on weaknesses, patterns and techniques, and Shares say how much that counts.
	Network *dense.Network
	Shares  Shares

	// Techniques are the parent techniques that analysts' labels cover.
	Techniques []Technique
	// Phrases holds, for each live pattern, the ways in which advisories express it.
	Phrases [][]string
	// Examples holds the number of labelled examples of each live pattern.
	Examples []float32
	// Fusion weighs the signals of the likeliest patterns.
	Fusion *linear.Network
	// Slope and Intercept turn the logit of a pattern's share of the fusion into the
	// probability that it is among the right answers, of which there may be several.
	Slope, Intercept float32

	// Adapters hold what was learned from a user's own labels, at most one for each task.
	Adapters []*Adapter
}

// Shares holds a number from 0 to 1 for each task that a network answers.
type Shares struct{ CWE, Patterns, Techniques float32 }

// A Technique has a column of its own, then one for each of its Subs, then one for each of its Roles.
type Technique struct {
	ID    string
	Subs  []string
	Roles []string
}

// Columns returns how many columns the technique has.
func (t *Technique) Columns() int { return 1 + len(t.Subs) + len(t.Roles) }

// A Task is one of the things that a model predicts.
type Task string

// The tasks.
const (
	CAPEC      Task = "capec"
	CWE        Task = "cwe"
	Techniques Task = "techniques"
	Tactics    Task = "tactics"
)

// Tasks lists the tasks.
func Tasks() []Task { return []Task{CAPEC, CWE, Techniques, Tactics} }

// Kind returns the kind of the task's labels.
func (t Task) Kind() catalog.Kind {
	switch t {
	case CAPEC:
		return catalog.KindPattern
	case CWE:
		return catalog.KindWeakness
	case Techniques:
		return catalog.KindTechnique
	case Tactics:
		return catalog.KindTactic
	}
	return catalog.KindUnknown
}

// Exclusive reports whether the task's labels compete with each other.
func (t Task) Exclusive() bool { return t == CAPEC || t == CWE }

// Eras are the versions of CVSS. A record's version dates it, and labelling habits change with time.
var Eras = [...]string{"2.0", "3.0", "3.1", "4.0"}

// An Adapter corrects one task's probabilities. Its columns are the task's live entries, then Sets.
// Its rows are its own terms, the model's context rows, Stated, and its terms again for each of Eras.
type Adapter struct {
	Task       Task
	Vocabulary *linear.Vocabulary
	// Stated lists the CWE ids and CVSS metrics that the labelled records gave.
	Stated []string
	Matrix *linear.Matrix
	Bias   []float32
	// Trust weighs the log-odds of the model's own answer.
	Trust float32
	// Roles holds the usual role of each technique, or nothing where the labels do not tell.
	Roles []string

	// Sets and Thresholds serve tactics, which come in recurring combinations. A tactic's probability is
	// the mean of its own and that of the sets that hold it, and from its threshold on it is in the answer.
	Sets       [][]int32
	Thresholds []float32
}

// Rows returns the number of the adapter's rows, in a model with so many context rows.
func (a *Adapter) Rows(contextRows int) int {
	return (1+len(Eras))*a.Vocabulary.Len() + contextRows + len(a.Stated)
}
