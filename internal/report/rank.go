package report

import (
	"cmp"
	"slices"

	"threatlinker/internal/catalog"
)

// Rule states the fix-first order, for every view that shows it.
const Rule = "Known exploited vulnerabilities (CISA KEV) come first. Then the most points out of 100: " +
	"up to 50 for severity (CVSS; 5.0 if unrated), 35 for the chance of exploitation (EPSS) and 15 for what the fix " +
	"takes from an attacker, where each tactic on each asset is shared among the findings that enable it."

// Reach rests on predictions, so it weighs least: as much as three points of CVSS.
const (
	cvssPoints  = 50
	epssPoints  = 35
	reachPoints = 15
	unratedCVSS = 5.0
)

// rank applies Rule. Ties keep their input order.
func (r *Report) rank() {
	reaches := make([]float64, len(r.Findings))
	var widest float64
	for i, f := range r.Findings {
		reaches[i] = r.reach(f)
		widest = max(widest, reaches[i])
	}
	for i, f := range r.Findings {
		f.Rank = i
		f.Points = points(f, reaches[i]/cmp.Or(widest, 1))
	}
	slices.SortFunc(r.Findings, func(x, y *Finding) int {
		if (x.KEV == nil) != (y.KEV == nil) {
			if x.KEV != nil {
				return -1
			}
			return 1
		}
		return cmp.Or(cmp.Compare(y.Points, x.Points), byRank(x, y))
	})
	for i, f := range r.Findings {
		f.Rank = i + 1
	}
}

// reach sums a finding's shares of the tactics that it enables, over its assets.
func (r *Report) reach(f *Finding) (sum float64) {
	for _, t := range r.Tactics {
		if f.Enables(t) {
			for _, a := range f.Assets {
				sum += 1 / float64(a.Enablers(t))
			}
		}
	}
	return sum
}

func points(f *Finding, reach float64) float64 {
	if f.Informational {
		return 0
	}
	cvss, epss := unratedCVSS, 0.0
	if f.CVSS != nil {
		cvss = min(f.CVSS.Score, 10)
	}
	if f.EPSS != nil {
		epss = f.EPSS.Score
	}
	return epssPoints*epss + cvssPoints*cvss/10 + reachPoints*reach
}

// Urgent returns the first n findings to fix, of those that have any points.
func (r *Report) Urgent(n int) []*Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings[:min(n, len(r.Findings))]), func(f *Finding) bool { return f.Points == 0 && f.KEV == nil })
}

// An Effect is what fixing one finding does to the tactics that it enables. Its lists are in kill-chain order.
type Effect struct {
	// Removed are those that no other finding enables on some asset, such as "Execution on 2 assets".
	Removed []string
	// Shared are those that other findings enable on every one of its assets.
	Shared []string
}

// Effect says what fixing a finding takes away.
func (r *Report) Effect(f *Finding) (e Effect) {
	for _, t := range r.Tactics {
		if !f.Enables(t) {
			continue
		}
		sole := 0
		for _, a := range f.Assets {
			if a.Enablers(t) == 1 {
				sole++
			}
		}
		switch sole {
		case 0:
			e.Shared = append(e.Shared, t.Name)
		case len(f.Assets):
			e.Removed = append(e.Removed, t.Name)
		default:
			e.Removed = append(e.Removed, t.Name+" on "+Count(sole, "asset"))
		}
	}
	return e
}

// Mitigations returns a finding's best pattern and its techniques, of those that
// count and for which the catalog has mitigations. The finding must have its Result.
func (r *Report) Mitigations(f *Finding) []*catalog.Entry {
	var entries []*catalog.Entry
	best := f.Result.CAPEC[:min(1, len(f.Result.CAPEC))]
	for _, link := range slices.Concat(best, f.Result.Techniques) {
		e := r.Catalog.Get(link.ID)
		if Counts(link, r.MinScore) && e != nil && e.Prose != nil && len(e.Prose.Mitigations) > 0 {
			entries = append(entries, e)
		}
	}
	return entries
}
