package report

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"threatlinker"
	"threatlinker/internal/catalog"
)

// A Builder takes results one by one, and then makes their Report.
type Builder struct {
	report  *Report
	tactics []*Tactic
	assets  map[string]*Asset
	cells   map[cellKey]*Cell
	rivals  map[tacticSet]*rivals
}

type cellKey struct {
	tactic    *Tactic
	technique *catalog.Entry
}

// NewBuilder returns an empty Builder.
func NewBuilder(opts Options) *Builder {
	b := &Builder{report: &Report{Options: opts}, assets: map[string]*Asset{}, cells: map[cellKey]*Cell{}, rivals: map[tacticSet]*rivals{}}
	entries := opts.Catalog.Live(catalog.KindTactic)
	for i, entry := range entries[:min(len(entries), maxTactics)] {
		b.tactics = append(b.tactics, &Tactic{Entry: entry, index: i})
	}
	return b
}

// Build makes the Report of a stream. It calls scope after the last result.
func Build(results iter.Seq2[threatlinker.Result, error], opts Options, scope func() Scope) (*Report, error) {
	b := NewBuilder(opts)
	for r, err := range results {
		if err != nil {
			return nil, err
		}
		b.Add(r)
	}
	return b.Finish(scope()), nil
}

// Add takes one result. The Finding has no Rank or Points until Finish.
func (b *Builder) Add(r threatlinker.Result) *Finding {
	rep := b.report
	minScore := Threshold(&r, rep.MinScore)
	f := &Finding{ID: r.ID, Position: len(rep.Findings), Title: title(&r, minScore), CVSS: r.CVSS, KEV: r.KEV, EPSS: r.EPSS, Informational: r.Informational}
	if f.ID == "" {
		f.ID = "#" + strconv.Itoa(f.Position+1)
	}
	if !rep.Lean {
		f.Result = new(r)
	}
	cells, kept := b.place(f, &r, minScore), f
	for _, a := range r.Assets {
		b.expose(f, a.Name)
	}
	if len(r.Assets) == 0 {
		b.expose(f, "")
		kept = b.standIn(f)
		nowhere := b.assets[""].Findings
		nowhere[len(nowhere)-1] = kept
	}
	rep.Findings = append(rep.Findings, kept)
	for _, cell := range cells {
		cell.Findings = append(cell.Findings, kept)
	}

	rep.Totals.BySeverity[SeverityOf(f.CVSS)]++
	if f.KEV != nil {
		rep.Totals.KEV++
	}
	if f.EPSS != nil {
		rep.Totals.EPSS++
	}
	switch {
	case r.Informational:
		rep.Totals.Informational++
	case r.Status == threatlinker.Unresolved:
		rep.Totals.Unresolved++
	case f.tactics == 0:
		rep.Totals.Unplaced++
	}
	return f
}

func title(r *threatlinker.Result, minScore float64) string {
	var best threatlinker.Link
	for _, links := range [][]threatlinker.Link{r.CWE, r.CAPEC} {
		if len(links) > 0 && links[0].Score >= best.Score && Counts(links[0], minScore) {
			best = links[0]
		}
	}
	// A long CWE name ends in its everyday one: "Improper Neutralization of ... ('SQL Injection')".
	if _, short, ok := strings.Cut(best.Name, " ('"); ok {
		short, _, _ = strings.Cut(short, "')")
		return short
	}
	return best.Name
}

// place returns the cells of the matrix that a finding goes into. A technique may serve several tactics: it goes
// under those that the result names, or under all of them where it names none.
func (b *Builder) place(f *Finding, r *threatlinker.Result, minScore float64) (cells []*Cell) {
	var named tacticSet
	for _, link := range r.Tactics {
		if Counts(link, minScore) {
			named |= b.setOf(link.ID)
		}
	}
	f.tactics = named
	for _, link := range r.Techniques {
		technique := b.report.Catalog.Get(link.ID)
		if technique == nil || !Counts(link, minScore) {
			continue
		}
		served := b.setOf(technique.Tactics...)
		served = cmp.Or(served&named, served)
		f.tactics |= served
		for _, t := range b.tactics {
			if served.has(t) {
				cell := b.cell(t, technique)
				cells, cell.Best = append(cells, cell), max(cell.Best, link.Score)
			}
		}
	}
	return cells
}

func (b *Builder) setOf(ids ...string) (set tacticSet) {
	for _, t := range b.tactics {
		if slices.Contains(ids, t.ID) {
			set |= 1 << t.index
		}
	}
	return set
}

func (b *Builder) cell(t *Tactic, technique *catalog.Entry) *Cell {
	key := cellKey{t, technique}
	cell := b.cells[key]
	if cell == nil {
		cell = &Cell{Entry: technique}
		b.cells[key] = cell
		t.Cells = append(t.Cells, cell)
	}
	return cell
}

// expose records that a finding is on an asset, once however many components have it.
func (b *Builder) expose(f *Finding, name string) {
	a := b.assets[name]
	if a == nil {
		a = &Asset{Name: name, enablers: make([]int32, len(b.tactics))}
		b.assets[name] = a
		b.report.Assets = append(b.report.Assets, a)
	} else if a.Findings[len(a.Findings)-1] == f {
		return
	}
	a.Findings = append(a.Findings, f)
	f.Assets = append(f.Assets, a)
	if f.KEV != nil {
		a.KEV++
	}
	if f.CVSS != nil && (a.CVSS == nil || f.CVSS.Score > a.CVSS.Score) {
		a.CVSS = f.CVSS
	}
	for _, t := range b.tactics {
		if f.Enables(t) {
			a.enablers[t.index]++
		}
	}
}

// Finish ranks and sorts everything. The Builder must not be used afterwards.
func (b *Builder) Finish(scope Scope) *Report {
	rep := b.report
	rep.Scope = scope
	b.finishTactics()
	rep.rank()
	for _, cell := range b.cells {
		slices.SortFunc(cell.Findings, byRank)
	}
	b.finishAssets()
	return rep
}

func (b *Builder) finishTactics() {
	for _, t := range b.tactics {
		for _, f := range b.report.Findings {
			if f.Enables(t) {
				t.Findings++
			}
		}
		for _, a := range b.report.Assets {
			if a.Name != "" && a.Enablers(t) > 0 {
				t.Assets++
			}
		}
		slices.SortFunc(t.Cells, func(x, y *Cell) int {
			return cmp.Or(cmp.Compare(len(y.Findings), len(x.Findings)), cmp.Compare(y.Best, x.Best), cmp.Compare(x.ID, y.ID))
		})
		if t.Findings > 0 {
			b.report.Tactics = append(b.report.Tactics, t)
		}
	}
}

func (b *Builder) finishAssets() {
	rep := b.report
	for _, a := range rep.Assets {
		slices.SortFunc(a.Findings, byRank)
		if a.Name != "" {
			rep.Totals.Affected++
		}
	}
	slices.SortFunc(rep.Assets, func(x, y *Asset) int {
		return cmp.Or(byRank(x.Findings[0], y.Findings[0]), cmp.Compare(len(y.Findings), len(x.Findings)), cmp.Compare(x.Name, y.Name))
	})
	if rep.Totals.Affected == 0 {
		rep.Assets = nil
	}
	for _, name := range rep.Scope.Assets {
		if name != "" && b.assets[name] == nil {
			rep.Clean = append(rep.Clean, name)
		}
	}
	slices.Sort(rep.Clean)
	rep.Clean = slices.Compact(rep.Clean)
}

func byRank(x, y *Finding) int { return cmp.Compare(x.Rank, y.Rank) }
