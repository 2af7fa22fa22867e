package lookup

import (
	"cmp"
	"context"
	"slices"

	"threatlinker"
	"threatlinker/internal/catalog"
	"threatlinker/internal/report"
	"threatlinker/internal/store"
)

// A Detail is all that is known about one id. Fields that its kind lacks are empty.
type Detail struct {
	ID string `json:"id"`
	// Kind is cve, capec, cwe, technique or tactic.
	Kind string `json:"kind"`
	Name string `json:"name,omitempty"`
	// URL is the publisher's page.
	URL string `json:"url"`
	// Hints say what is missing and how to get it, or that a revoked id was followed.
	Hints []string `json:"hints,omitempty"`
	// Prose has a paragraph on each line of its texts. A CVE has only a description.
	catalog.Prose

	AlternateTerms []string `json:"alternate_terms,omitempty"`
	Abstraction    string   `json:"abstraction,omitempty"`
	Deprecated     bool     `json:"deprecated,omitzero"`
	// Prohibited marks a CWE that vulnerabilities must not be mapped to.
	Prohibited bool  `json:"prohibited,omitzero"`
	Parents    []Ref `json:"parents,omitempty"`
	Children   []Ref `json:"children,omitempty"`
	// Replaces lists the revoked entries that lead here.
	Replaces []Ref `json:"replaces,omitempty"`

	Published string             `json:"published,omitempty"`
	Modified  string             `json:"modified,omitempty"`
	Rejected  bool               `json:"rejected,omitzero"`
	CVSS      *threatlinker.CVSS `json:"cvss,omitempty"`
	KEV       *threatlinker.KEV  `json:"kev,omitempty"`
	EPSS      *threatlinker.EPSS `json:"epss,omitempty"`

	// These are a CVE's links, or an entry's relations in the catalogs, in either direction.
	CAPEC      []Ref `json:"capec,omitempty"`
	CWE        []Ref `json:"cwe,omitempty"`
	Techniques []Ref `json:"techniques,omitempty"`
	Tactics    []Ref `json:"tactics,omitempty"`

	// List holds the CVEs linked to an entry, the known exploited first and then the likeliest. A CVE has none.
	*List
}

// A Ref names a catalog entry. The fields after Name are those of a CVE's link.
type Ref struct {
	ID       string              `json:"id"`
	Name     string              `json:"name"`
	Role     threatlinker.Role   `json:"role,omitempty"`
	Score    float64             `json:"score,omitzero"`
	Source   threatlinker.Source `json:"source,omitempty"`
	Evidence []string            `json:"evidence,omitempty"`
}

// Show returns the CVE, CWE, CAPEC pattern, technique or tactic with an id in any letter case.
func (s *Service) Show(ctx context.Context, id string, page Page) (*Detail, error) {
	if err := page.check(); err != nil {
		return nil, err
	}
	if key := store.KeyOf(id); key != 0 {
		return s.ShowCVE(ctx, threatlinker.Vulnerability{ID: key.String()})
	}
	names, err := s.catalogs.Get(ctx)
	if err != nil {
		return nil, err
	}
	e, err := find(names, id)
	if err != nil {
		return nil, err
	}
	d := describe(names, e)
	if asked := catalog.Normalize(id); asked != e.ID {
		d.Hints = append(d.Hints, asked+" was revoked, and "+e.ID+" replaces it")
	}
	return d, s.addStored(ctx, d, e, page)
}

// find returns the entry with an id, or the one that replaced it.
func find(names *catalog.Catalog, id string) (*catalog.Entry, error) {
	normal := catalog.Normalize(id)
	if normal == "" {
		return nil, invalidf("%q is no id like CVE-2021-44228, CAPEC-66, CWE-89, T1190 or TA0001; `threatlinker search` finds words", id)
	}
	if e := cmp.Or(names.Current(normal), names.Get(normal)); e != nil {
		return e, nil
	}
	v := names.Versions
	return nil, notFoundf("%s is not in CAPEC %s, CWE %s or enterprise ATT&CK %s; `threatlinker update` gets the newest", normal, v.CAPEC, v.CWE, v.ATTACK)
}

// addStored adds an entry's prose and CVEs, or says how to get them.
func (s *Service) addStored(ctx context.Context, d *Detail, e *catalog.Entry, page Page) error {
	full, err := s.store.WithProse(ctx, []*catalog.Entry{e})
	if err != nil {
		return err
	}
	if full[0].Prose != nil {
		d.Prose = *full[0].Prose
	} else {
		d.Hints = append(d.Hints, "the description, execution flow and mitigations are not stored; `threatlinker update` adds them")
	}
	verdicts, err := s.verdicts(ctx, e.ID)
	if err != nil {
		return err
	}
	links, total, err := s.store.Linked(ctx, e.ID, verdicts[e.ID], page.Offset, page.Limit)
	if err != nil {
		return err
	}
	if d.List, err = s.list(ctx, links, total, page); err != nil {
		return err
	}
	hint, err := s.cveHint(ctx)
	if hint != "" {
		d.Hints = append(d.Hints, hint)
	}
	return err
}

// describe returns an entry with its relations in both directions.
func describe(names *catalog.Catalog, e *catalog.Entry) *Detail {
	d := &Detail{
		ID: e.ID, Name: e.Name, AlternateTerms: e.AlternateTerms, Abstraction: e.Abstraction,
		Deprecated: e.Deprecated, Prohibited: e.Prohibited,
	}
	kinds := map[catalog.Kind]string{
		catalog.KindPattern: "capec", catalog.KindWeakness: "cwe", catalog.KindTechnique: "technique", catalog.KindTactic: "tactic",
	}
	d.Kind, d.URL = kinds[catalog.KindOf(e.ID)], report.EntryURL(e.ID)
	related := map[catalog.Kind]*[]Ref{
		catalog.KindPattern: &d.CAPEC, catalog.KindWeakness: &d.CWE, catalog.KindTechnique: &d.Techniques, catalog.KindTactic: &d.Tactics,
	}
	add := func(refs *[]Ref, to *catalog.Entry) {
		if to != nil && refs != nil && !slices.ContainsFunc(*refs, func(r Ref) bool { return r.ID == to.ID }) {
			*refs = append(*refs, Ref{ID: to.ID, Name: to.Name})
		}
	}
	for _, id := range e.Parents {
		add(&d.Parents, names.Current(id))
	}
	for _, id := range slices.Concat(e.Weaknesses, e.Techniques, e.Tactics) {
		add(related[catalog.KindOf(id)], names.Current(id))
	}
	leadsHere := func(ids ...string) bool {
		return slices.ContainsFunc(ids, func(id string) bool { return names.Current(id) == e })
	}
	for _, other := range names.Entries {
		switch {
		case other.RevokedBy != "" && leadsHere(other.ID):
			add(&d.Replaces, other)
		case other.RevokedBy != "" || other.Deprecated:
		case leadsHere(other.Parents...):
			add(&d.Children, other)
		// A tactic lists its techniques without their many sub-techniques.
		case leadsHere(other.Weaknesses...), leadsHere(other.Techniques...), len(other.Parents) == 0 && leadsHere(other.Tactics...):
			add(related[catalog.KindOf(other.ID)], other)
		}
	}
	return d
}

// ShowCVE is Show for a CVE whose record the caller may have from elsewhere.
func (s *Service) ShowCVE(ctx context.Context, v threatlinker.Vulnerability) (*Detail, error) {
	facts, err := s.store.Facts(ctx, []store.Key{store.KeyOf(v.ID)})
	if err != nil {
		return nil, err
	}
	r, err := s.linker.Link(ctx, v)
	if err != nil {
		return nil, err
	}
	record := facts[0].Record
	if r.Status != threatlinker.Linked && !record.Rejected {
		return nil, notFoundf("%s is not in the store; `threatlinker update` adds the published CVEs", r.ID)
	}
	d := &Detail{
		ID: r.ID, Kind: "cve", URL: report.AdvisoryURL(r.ID), Description: r.Description,
		Published: day(record.Published), Modified: day(record.Modified), Rejected: record.Rejected,
		CVSS: r.CVSS, KEV: r.KEV, EPSS: r.EPSS,
		CAPEC: refs(r.CAPEC), CWE: refs(r.CWE), Techniques: refs(r.Techniques), Tactics: refs(r.Tactics),
	}
	if r.Hint != "" {
		d.Hints = []string{r.Hint}
	}
	return d, nil
}

func refs(links []threatlinker.Link) []Ref {
	refs := make([]Ref, len(links))
	for i, l := range links {
		refs[i] = Ref{l.ID, l.Name, l.Role, l.Score, l.Source, l.Evidence}
	}
	return refs
}
