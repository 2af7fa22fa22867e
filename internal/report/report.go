// Package report turns results into a threat picture: what an attacker can do on
// which asset, and what to fix first.
package report

import (
	"math"
	"time"

	"threatlinker"
	"threatlinker/internal/catalog"
)

// DefaultMinScore is the score from which a link counts in a report's views.
const DefaultMinScore = 0.25

// Options configures a Builder.
type Options struct {
	Meta    threatlinker.Meta
	Catalog *catalog.Catalog
	// MinScore is the score from which a link counts.
	MinScore float64
	// Date, if set, dates the report.
	Date time.Time
	// Lean drops each Finding's Result, which is most of a report's memory.
	Lean bool
	// OnlyFirst, if set, is how many of the most urgent findings will be looked at. Others that
	// name no asset may then be mere stand-ins, good for counting, so that a feed takes little memory.
	OnlyFirst int
}

// Scope says what a run covered, beyond its results.
type Scope struct {
	// Inputs are the names of the files that were read.
	Inputs []string `json:"inputs,omitempty"`
	// Assets are all that were scanned, with findings or without.
	Assets []string `json:"assets,omitempty"`
	// LeftOut counts the entries that gave no result, by a reason that
	// reads well after a number, such as "not affected" or "rejected".
	LeftOut map[string]int `json:"left_out,omitempty"`
}

// A Report is the analysis behind every view. Only links that count are in it.
type Report struct {
	Options
	Scope Scope
	// Findings are in the order in which to fix them.
	Findings []*Finding
	// Assets are those with findings, the most urgent first. If any is named,
	// the findings that name none share one with an empty Name.
	Assets []*Asset
	// Clean names the scanned assets that have no finding.
	Clean []string
	// Tactics are those that some finding enables, in kill-chain order.
	Tactics []*Tactic
	Totals  Totals
}

// Totals counts findings, and assets where it says so.
type Totals struct {
	KEV, EPSS     int
	Unresolved    int
	Informational int
	// Unplaced findings were linked, but too weakly to enable any tactic.
	Unplaced   int
	BySeverity [Critical + 1]int
	// Affected is the number of named assets that have a finding.
	Affected int
}

// A Finding is one vulnerability, on however many assets.
type Finding struct {
	// ID is the result's, or its position where it has none.
	ID string
	// Position is the result's in the input, from 0.
	Position int
	// Result is nil in a lean report.
	Result *threatlinker.Result
	// Title is the name of the likeliest pattern or weakness, if that counts.
	Title string
	// CVSS, KEV and EPSS are nil where unknown.
	CVSS   *threatlinker.CVSS
	KEV    *threatlinker.KEV
	EPSS   *threatlinker.EPSS
	Assets []*Asset
	// Rank is the place in the fix-first order, from 1, and Points are out of 100. See Rule.
	Rank   int
	Points float64

	// Informational findings have no points.
	Informational bool

	tactics tacticSet
}

// An Asset is a host, image or project with its findings.
type Asset struct {
	Name string
	// Findings are in the order in which to fix them.
	Findings []*Finding
	KEV      int
	// CVSS is the highest of the findings' ratings, or nil.
	CVSS *threatlinker.CVSS

	enablers []int32 // the number of findings that enable each tactic of the catalog
}

// A Tactic is one column of the matrix.
type Tactic struct {
	*catalog.Entry
	// Findings and Assets count those that enable the tactic, and the named assets where they do.
	Findings, Assets int
	// Cells are the tactic's techniques, the commonest first.
	Cells []*Cell

	index int
}

// A Cell is one technique in the service of one tactic.
type Cell struct {
	*catalog.Entry
	// Findings are in the order in which to fix them.
	Findings []*Finding
	// Best is the highest score among them.
	Best float64
}

// A tacticSet has a bit for each tactic of the catalog.
type tacticSet uint64

const maxTactics = 64

func (s tacticSet) has(t *Tactic) bool { return s&(1<<t.index) != 0 }

// Counts tells whether a link is strong enough to shape a view. Known links score 1, and so always are.
func Counts(link threatlinker.Link, minScore float64) bool { return link.Score >= minScore }

// Threshold returns the score from which a result's links count. Those of an informational
// check never do: it describes no attack, however much its words resemble one.
func Threshold(r *threatlinker.Result, minScore float64) float64 {
	if r.Informational {
		return math.Inf(1)
	}
	return minScore
}

// Enables tells whether the finding gives an attacker a tactic.
func (f *Finding) Enables(t *Tactic) bool { return f.tactics.has(t) }

// Enablers counts the asset's findings that give an attacker a tactic.
func (a *Asset) Enablers(t *Tactic) int { return int(a.enablers[t.index]) }

// Label is the name under which an asset is shown.
func (a *Asset) Label() string {
	if a.Name == "" {
		return "(no asset named)"
	}
	return a.Name
}

// Severity is CVSS's qualitative rating.
type Severity int

// The severities, from least to most.
const (
	Unrated Severity = iota
	Low
	Medium
	High
	Critical
)

// SeverityOf rates a score on the scale of CVSS 3.
func SeverityOf(cvss *threatlinker.CVSS) Severity {
	switch {
	case cvss == nil:
		return Unrated
	case cvss.Score >= 9:
		return Critical
	case cvss.Score >= 7:
		return High
	case cvss.Score >= 4:
		return Medium
	}
	return Low
}

func (s Severity) String() string {
	return [...]string{"unrated", "low", "medium", "high", "critical"}[s]
}
