package view

import (
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"threatlinker/internal/catalog"
	"threatlinker/internal/plain"
	"threatlinker/internal/report"
)

const (
	fixesPerBatch    = 5
	shownCells       = 7
	shownMitigations = 3
	heatLevels       = 5
)

// page is what the templates see.
type page struct {
	*report.Report
	Replay        Replay
	Policy        string
	Style, Script template.HTML
}

func functions() template.FuncMap {
	return template.FuncMap{
		"count": report.Count, "number": report.Number, "percent": report.Percent, "some": report.Some,
		"severity": report.SeverityOf, "url": report.EntryURL, "line": plain.Line,
		"plural": func(n int, noun string) string { return english.PluralWord(n, noun, "") },
		"rule":   func() string { return report.Rule },
		// Caveats and hints mark commands with backquotes, so every second piece is code.
		"pieces": func(s string) []string { return strings.Split(s, "`") },
		"odd":    func(i int) bool { return i%2 == 1 },
	}
}

// heat puts a count on a scale from 1 to heatLevels. The root keeps one huge count from washing out the rest.
func heat(n, most int) int {
	return int(math.Ceil(heatLevels * math.Sqrt(float64(n)/float64(max(most, heatLevels*2)))))
}

// A band is one severity's part of a bar, in percent.
type band struct {
	Severity      report.Severity
	Count         int
	Offset, Width string
}

// Bands lists the severities that occur, worst first.
func (p page) Bands() []band {
	var bands []band
	share := func(n int) string { return fmt.Sprintf("%.2f%%", 100*float64(n)/float64(len(p.Findings))) }
	before := 0
	for s := report.Critical; s >= report.Unrated; s-- {
		if n := p.Totals.BySeverity[s]; n > 0 {
			bands = append(bands, band{s, n, share(before), share(n)})
			before += n
		}
	}
	return bands
}

// Scanned counts the named assets.
func (p page) Scanned() int { return p.Totals.Affected + len(p.Clean) }

// Techniques counts the distinct techniques of the matrix.
func (p page) Techniques() int {
	seen := map[string]bool{}
	for _, t := range p.Tactics {
		for _, c := range t.Cells {
			seen[c.ID] = true
		}
	}
	return len(seen)
}

// A fix is an entry of the fix-first list.
type fix struct {
	*report.Finding
	report.Effect
	Advice []advice
}

// advice is the first mitigations of a pattern or technique.
type advice struct {
	*catalog.Entry
	Texts []string
	More  int
}

// Components names a few of the packages or services to fix.
func (x fix) Components() string {
	var names []string
	for _, a := range x.Result.Assets {
		if a.Component != "" {
			names = append(names, a.Component)
		}
	}
	slices.Sort(names)
	return report.Some(slices.Compact(names), 2)
}

// Fixes lists a batch of findings. Batch 0 has the most urgent.
func (p page) Fixes(batch int) ([]fix, error) {
	var fixes []fix
	urgent := p.Urgent((batch + 1) * fixesPerBatch)
	for _, f := range urgent[min(batch*fixesPerBatch, len(urgent)):] {
		x := fix{Finding: new(*f), Effect: p.Effect(f)}
		for r, err := range p.Replay(f.Position) {
			if err != nil {
				return nil, err
			}
			x.Result = &r
			break
		}
		for _, e := range p.Mitigations(x.Finding) {
			all := e.Prose.Mitigations
			shown := min(shownMitigations, len(all))
			x.Advice = append(x.Advice, advice{e, all[:shown], len(all) - shown})
		}
		fixes = append(fixes, x)
	}
	return fixes, nil
}

// HasProse tells whether the catalog is the store's, which has mitigations.
func (p page) HasProse() bool {
	for _, e := range p.Catalog.Entries {
		if e.Prose != nil {
			return true
		}
	}
	return false
}

// A column is a tactic of the matrix, with its techniques in plain sight and those folded away.
type column struct {
	*report.Tactic
	Shown, Folded []tile
}

type tile struct {
	*report.Cell
	Tactic string
	Heat   int
}

// Matrix lists the columns of the heat map.
func (p page) Matrix() []column {
	most := 0
	for _, t := range p.Tactics {
		if len(t.Cells) > 0 {
			most = max(most, len(t.Cells[0].Findings))
		}
	}
	columns := make([]column, len(p.Tactics))
	for i, t := range p.Tactics {
		tiles := make([]tile, len(t.Cells))
		for j, c := range t.Cells {
			tiles[j] = tile{c, t.ID, heat(len(c.Findings), most)}
		}
		shown := min(shownCells, len(tiles))
		columns[i] = column{t, tiles[:shown], tiles[shown:]}
	}
	return columns
}
