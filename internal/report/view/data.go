package view

import (
	"slices"

	"threatlinker"
	"threatlinker/internal/report"
)

// data feeds the views that the script draws a page at a time, since they grow with the scan.
// What repeats is held once and referred to by position. A finding's position is its rank less one.
type data struct {
	MinScore   float64              `json:"minScore"`
	Entries    map[string]entryData `json:"entries"`
	Tactics    []tacticData         `json:"tactics"`
	Assets     []assetData          `json:"assets"`
	Components []string             `json:"components"`

	report                     *report.Report
	unwritten                  []*report.Finding
	assetIndex, componentIndex map[string]int
}

type entryData struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

type tacticData struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Cells holds the findings of each technique.
	Cells map[string][]int `json:"cells"`
}

type ratingData struct {
	CVSS     *float64 `json:"cvss,omitempty"`
	Severity string   `json:"severity"`
}

type assetData struct {
	Name string `json:"name"`
	ratingData
	Count int `json:"count"`
	KEV   int `json:"kev"`
	// Chain and Heat have a number for each tactic.
	Chain []int `json:"chain"`
	Heat  []int `json:"heat"`
}

type findingData struct {
	ID            string   `json:"id"`
	Rank          int      `json:"rank"`
	URL           string   `json:"url,omitempty"`
	Aliases       []string `json:"aliases,omitempty"`
	Hint          string   `json:"hint,omitempty"`
	Informational bool     `json:"informational,omitempty"`
	Text          string   `json:"text"`
	ratingData
	Vector   string            `json:"vector,omitempty"`
	KEV      *threatlinker.KEV `json:"kev,omitempty"`
	EPSS     *float64          `json:"epss,omitempty"`
	EPSSText string            `json:"epssText,omitempty"`
	Points   int               `json:"points"`
	Enables  []int             `json:"enables"`
	// Places pairs an asset with a component.
	Places [][2]int `json:"places"`
	// Links holds patterns, weaknesses, techniques, tactics and threats, each as linkData writes it.
	Links [][][]any `json:"links"`
}

// Data returns what the script needs.
func (p page) Data() any {
	d := &data{
		MinScore: p.MinScore, Entries: map[string]entryData{}, Tactics: []tacticData{}, Assets: p.assetData(), Components: []string{""},
		report: p.Report, unwritten: inInputOrder(p.Report), assetIndex: map[string]int{}, componentIndex: map[string]int{"": 0},
	}
	for _, t := range p.Tactics {
		cells := map[string][]int{}
		for _, c := range t.Cells {
			for _, f := range c.Findings {
				cells[c.ID] = append(cells[c.ID], f.Rank-1)
			}
		}
		d.Tactics = append(d.Tactics, tacticData{t.ID, t.Name, cells})
	}
	for i, a := range p.Assets {
		d.assetIndex[a.Name] = i
	}
	return d
}

func (p page) assetData() []assetData {
	assets, most := make([]assetData, len(p.Assets)), 0
	for i, a := range p.Assets {
		chain := make([]int, len(p.Tactics))
		for j, t := range p.Tactics {
			chain[j] = a.Enablers(t)
			most = max(most, chain[j])
		}
		assets[i] = assetData{a.Label(), rating(a.CVSS), len(a.Findings), a.KEV, chain, slices.Clone(chain)}
	}
	for _, a := range assets {
		for j, n := range a.Chain {
			a.Heat[j] = heat(n, most)
		}
	}
	return assets
}

func rating(cvss *threatlinker.CVSS) ratingData {
	r := ratingData{Severity: report.SeverityOf(cvss).String()}
	if cvss != nil {
		r.CVSS = &cvss.Score
	}
	return r
}

// Next returns the data of a replay's next result. Findings are written one by one, to save memory,
// and before d itself, since they add to its entries and components.
func (d *data) Next(r threatlinker.Result, err error) (findingData, error) {
	if err != nil {
		return findingData{}, err
	}
	f := d.unwritten[0]
	d.unwritten = d.unwritten[1:]
	out := findingData{
		ID: f.ID, Rank: f.Rank, URL: report.AdvisoryURL(f.ID), Aliases: r.Aliases, Hint: r.Hint, Informational: f.Informational, Text: r.Description,
		ratingData: rating(f.CVSS), KEV: f.KEV, Points: int(f.Points + 0.5), Enables: []int{}, Places: d.places(r.Assets),
	}
	if f.CVSS != nil {
		out.Vector = f.CVSS.Vector
	}
	if f.EPSS != nil {
		out.EPSS, out.EPSSText = &f.EPSS.Score, report.Percent(f.EPSS.Score)
	}
	for i, t := range d.report.Tactics {
		if f.Enables(t) {
			out.Enables = append(out.Enables, i)
		}
	}
	for _, links := range [][]threatlinker.Link{r.CAPEC, r.CWE, r.Techniques, r.Tactics} {
		out.Links = append(out.Links, d.linkData(links, report.EntryURL))
	}
	out.Links = append(out.Links, d.linkData(r.Threats, func(string) string { return "" }))
	return out, nil
}

func (d *data) places(assets []threatlinker.Asset) [][2]int {
	if len(assets) == 0 {
		assets = []threatlinker.Asset{{}}
	}
	places := make([][2]int, 0, len(assets))
	for _, a := range assets {
		if _, ok := d.componentIndex[a.Component]; !ok {
			d.componentIndex[a.Component] = len(d.Components)
			d.Components = append(d.Components, a.Component)
		}
		if i, ok := d.assetIndex[a.Name]; ok {
			places = append(places, [2]int{i, d.componentIndex[a.Component]})
		}
	}
	return places
}

// linkData writes each link as [id, score, source, role, evidence...], with "" for the usual source.
func (d *data) linkData(links []threatlinker.Link, url func(id string) string) [][]any {
	out := make([][]any, len(links))
	for i, l := range links {
		if _, ok := d.Entries[l.ID]; !ok {
			d.Entries[l.ID] = entryData{l.Name, url(l.ID)}
		}
		if l.Source == threatlinker.SourcePredicted {
			l.Source = ""
		}
		out[i] = []any{l.ID, l.Score, l.Source, l.Role}
		for _, e := range l.Evidence {
			out[i] = append(out[i], e)
		}
	}
	return out
}
