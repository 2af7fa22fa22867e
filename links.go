package threatlinker

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"threatlinker/internal/catalog"
	"threatlinker/internal/method"
)

// fill puts a subject's known links and a method's predictions into r.
func (l *Linker) fill(r *Result, s *subject, ranking *method.Ranking) {
	known := l.knownLinks(s)
	ranked := func(kind catalog.Kind, predicted []method.Scored) []Link {
		return l.merge(kind, known, predicted, s.rejected)
	}
	patterns := ranked(catalog.KindPattern, ranking.CAPEC)
	r.Threats = l.threats(patterns)
	r.CAPEC = head(patterns, l.opts.Top)
	r.CWE = head(ranked(catalog.KindWeakness, ranking.CWE), l.opts.Top)
	r.Techniques = headWithImpact(ranked(catalog.KindTechnique, ranking.Techniques), l.opts.Top)
	for i := range r.Techniques {
		if t := &r.Techniques[i]; t.Role == "" {
			t.Role = usualRole(l.catalog.Get(t.ID))
		}
	}
	r.Tactics = ranked(catalog.KindTactic, ranking.Tactics)
	if len(ranking.Tactics) == 0 {
		r.Tactics = l.appendTactics(r.Tactics, r.Techniques, s, ranking.Vague)
	}
	if ranking.Vague && len(known) == 0 {
		r.Hint = "too little to go on: the text says little about an attack"
	}
}

// knownLinks returns the analysts' links and then the record's, each under its current id, once.
func (l *Linker) knownLinks(s *subject) []Link {
	if l.opts.PredictedOnly {
		return nil
	}
	var known []Link
	add := func(link Link) {
		entry := l.catalog.Current(link.ID)
		if entry == nil || entry.Prohibited || slices.Contains(s.rejected, entry.ID) {
			return
		}
		if i := indexOf(known, entry.ID); i >= 0 {
			known[i].Role = cmp.Or(known[i].Role, link.Role)
			return
		}
		link.ID, link.Name, link.Score = entry.ID, entry.Name, 1
		link.Evidence = append(slices.Clip(link.Evidence), routeOf(link.Source))
		known = append(known, link)
	}
	for _, link := range s.known {
		add(link)
	}
	for _, id := range slices.Concat(s.CAPEC, s.CWE) {
		add(Link{ID: id, Source: SourceRecord})
	}
	return known
}

// merge lists the known links of one kind, and then the other predictions under their current ids.
func (l *Linker) merge(kind catalog.Kind, known []Link, predicted []method.Scored, rejected []string) []Link {
	links := make([]Link, 0, len(predicted)+len(known))
	for _, link := range known {
		if catalog.KindOf(link.ID) == kind {
			links = append(links, link)
		}
	}
	// A prediction can repeat only a known link, or an entry that another was revoked in favour of.
	knownCount, revoked := len(links), false
	for n := range predicted {
		p := &predicted[n]
		entry := l.suggestible(p)
		if entry == nil || slices.Contains(rejected, entry.ID) {
			continue
		}
		if i := indexOf(links[:knownCount], entry.ID); i >= 0 {
			links[i].Role = cmp.Or(links[i].Role, Role(p.Role))
			links[i].Evidence = append(slices.DeleteFunc(p.Evidence, isRoute), links[i].Evidence...)
			continue
		}
		if revoked = revoked || entry.ID != p.ID; revoked && indexOf(links, entry.ID) >= 0 {
			continue
		}
		links = links[:len(links)+1]
		link := &links[len(links)-1]
		link.ID, link.Name, link.Role = entry.ID, entry.Name, Role(p.Role)
		link.Score, link.Source, link.Evidence = round(p.Score), SourcePredicted, p.Evidence
		for _, f := range p.Fields {
			link.Fields = append(link.Fields, Field{f.Name, round(f.Score)})
		}
	}
	return links
}

// suggestible returns the entry that a prediction stands for today, or nil if that may not be suggested.
func (l *Linker) suggestible(p *method.Scored) *catalog.Entry {
	if p.Entry != nil && l.catalog == l.model.Catalog {
		return p.Entry
	}
	if entry := l.catalog.Current(p.ID); entry != nil && !entry.Prohibited {
		return entry
	}
	return nil
}

func routeOf(source Source) string {
	switch source {
	case SourceCurated:
		return "via CTID's mappings"
	case SourceUser:
		return "via feedback"
	default:
		return "via the record"
	}
}

func isRoute(evidence string) bool { return strings.HasPrefix(evidence, "via ") }

func indexOf(links []Link, id string) int {
	for i := range links {
		if links[i].ID == id {
			return i
		}
	}
	return -1
}

func head(links []Link, n int) []Link { return links[:min(n, len(links))] }

func round(score float64) float64 { return math.Round(score*1e4) / 1e4 }
