// Package method defines what a way of ranking must do. Its subpackages are the ways.
package method

import (
	"context"

	"threatlinker/internal/catalog"
	"threatlinker/internal/cvss"
)

// A Method ranks catalog entries for descriptions. It is safe for concurrent use,
// and does a call's work on the caller's goroutine: the Linker spreads batches over the cores.
type Method interface {
	// Rank returns one Ranking for each query, with at most top entries in each list.
	Rank(ctx context.Context, queries []Query, top int) ([]Ranking, error)
}

// A Recycler is a Method that can reuse the memory of its rankings. Their evidence stays the caller's.
type Recycler interface {
	Recycle(rankings []Ranking)
}

// A Query is one vulnerability. Only Text is always there.
type Query struct {
	Text string
	CWE  []string
	CVSS cvss.Rating
}

// A Ranking holds a method's predictions, best first. A method leaves empty what it does not predict.
type Ranking struct {
	CAPEC, CWE, Techniques []Scored
	// Tactics is a set. When it is empty, the tactics follow from the techniques.
	Tactics []Scored
	// Vague means that the text says too little about an attack.
	Vague bool
}

// Scored is one predicted entry.
type Scored struct {
	ID string
	// Entry, if set, is the model's live entry with that id, which spares looking it up.
	Entry *catalog.Entry
	Score float64
	Role  string
	// Evidence holds words of the text in lower case, then routes that start with "via ".
	Evidence []string
	Fields   []Field
}

// A Field is one named part of a score.
type Field struct {
	Name  string
	Score float64
}
