package input

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

type cve5Record struct {
	CveMetadata struct{ CveID, State, AssignerShortName, DatePublished, DateUpdated string }
	Containers  struct {
		CNA cve5Container
		ADP []cve5Container
	}
}

type cve5Container struct {
	Title                         string
	Descriptions, RejectedReasons translations
	ProviderMetadata              struct{ ShortName string }
	ProblemTypes                  []struct {
		Descriptions []struct{ CweID, Description string }
	}
	Impacts []struct{ CapecID string }
	Metrics []struct {
		V31 cvssData `json:"cvssV3_1"`
		V30 cvssData `json:"cvssV3_0"`
		V40 cvssData `json:"cvssV4_0"`
		V20 cvssData `json:"cvssV2_0"`
	}
}

type cvssData struct{ VectorString lenient }

func (c cvssData) vector() string { return string(c.VectorString) }

type translations []struct{ Lang, Value string }

// english returns the English text, or else the first.
func (t translations) english() string {
	for _, text := range t {
		if strings.HasPrefix(strings.ToLower(text.Lang), "en") {
			return text.Value
		}
	}
	if len(t) == 0 {
		return ""
	}
	return t[0].Value
}

func readCVE5(s *source, in *cve5Record) error {
	meta, cna := &in.CveMetadata, &in.Containers.CNA
	r := Record{
		Assigner:  cmp.Or(meta.AssignerShortName, cna.ProviderMetadata.ShortName),
		Published: parseTime(meta.DatePublished), Modified: parseTime(meta.DateUpdated),
		ID:          meta.CveID,
		Description: cmp.Or(cna.Descriptions.english(), cna.RejectedReasons.english(), cna.Title),
	}
	r.Excluded = rejection(r.Description)
	if strings.EqualFold(meta.State, "rejected") {
		r.Excluded = Rejected
	}
	for _, impact := range cna.Impacts {
		r.CAPEC = append(r.CAPEC, impact.CapecID)
	}
	r.CWEBy = CWESources{CNA: cve5Weaknesses(*cna), ADP: cve5Weaknesses(in.Containers.ADP...)}
	r.CWE = slices.Concat(r.CWEBy.CNA, r.CWEBy.ADP)

	var vectors []string
	for _, c := range append([]cve5Container{*cna}, in.Containers.ADP...) {
		for _, m := range c.Metrics {
			vectors = append(vectors, m.V31.vector(), m.V30.vector(), m.V40.vector(), m.V20.vector())
		}
	}
	r.CVSS = bestVector(vectors...)
	return s.emit(&r)
}

func cve5Weaknesses(containers ...cve5Container) []string {
	var ids []string
	for _, c := range containers {
		for _, problem := range c.ProblemTypes {
			for _, d := range problem.Descriptions {
				// Records converted from version 4 have the id only at the start of the text.
				if d.CweID != "" || strings.HasPrefix(d.Description, "CWE") {
					ids = append(ids, cmp.Or(d.CweID, d.Description))
				}
			}
		}
	}
	return numberedIDs("CWE-", ids)
}

// rejection recognises the text that stands in for a rejected CVE's description.
func rejection(description string) Reason {
	if strings.HasPrefix(description, "** REJECT **") || strings.HasPrefix(description, "Rejected reason:") {
		return Rejected
	}
	return ""
}

// parseTime reads the times of CVE and NVD records, which are in UTC unless they say otherwise.
func parseTime(s string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", time.DateOnly} {
		if t, err := time.Parse(layout, s); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}
