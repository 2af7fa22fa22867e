package input

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	json "github.com/goccy/go-json"

	"threatlinker"
)

type jsonlRecord struct {
	ID            scalar          `json:"id"`
	CVE           lenient         `json:"cve"`
	CVEID         lenient         `json:"cve_id"`
	Aliases       list            `json:"aliases"`
	Description   string          `json:"description"`
	CWE           list            `json:"cwe"`
	CAPEC         list            `json:"capec"`
	CVSS          lenient         `json:"cvss"`
	CVSSScore     score           `json:"cvss_score"`
	Assets        []jsonlAsset    `json:"assets"`
	Informational bool            `json:"informational"`
	Labels        json.RawMessage `json:"labels"`
}

// A jsonlAsset is an asset, or only its name.
type jsonlAsset threatlinker.Asset

func (a *jsonlAsset) UnmarshalJSON(raw []byte) error {
	if raw[0] == '{' {
		return json.Unmarshal(raw, (*threatlinker.Asset)(a))
	}
	return (*scalar)(&a.Name).UnmarshalJSON(raw)
}

func readJSONL(s *source, in *jsonlRecord) error {
	r := Record{
		ID: cmp.Or(string(in.ID), string(in.CVE), string(in.CVEID)), Aliases: in.Aliases, Description: in.Description, CWE: in.CWE, CAPEC: in.CAPEC,
		CVSS: string(in.CVSS), CVSSScore: float64(in.CVSSScore), Informational: in.Informational,
	}
	for _, asset := range in.Assets {
		r.Assets = append(r.Assets, threatlinker.Asset(asset))
	}
	if r.CVSSScore == 0 && r.CVSS != "" && !strings.HasPrefix(r.CVSS, "CVSS:") {
		r.CVSSScore = parseScore(r.CVSS)
	}
	r.Excluded = rejection(r.Description)
	if s.Labels && len(in.Labels) > 0 {
		var labels jsonlLabels
		if err := unmarshal(in.Labels, 1, &labels); err != nil {
			return s.skip(fmt.Errorf("labels: %w", err))
		}
		for id, chance := range labels.Chances {
			if chance < 0 || chance > 1 {
				return s.skip(fmt.Errorf("labels: the chance of %.40q must lie between 0 and 1", id))
			}
		}
		r.Labels = labels.normal()
	}
	return s.emit(&r)
}

type jsonlLabels struct {
	CAPEC, CWE, Techniques, Tactics, Threats, Rejected list
	Roles                                              map[string]list
	Chances                                            map[string]float32
	By                                                 string
}

func (in *jsonlLabels) normal() Labels {
	labels := Labels{
		CAPEC: numberedIDs("CAPEC-", in.CAPEC), CWE: numberedIDs("CWE-", in.CWE),
		Techniques: upperIDs(in.Techniques), Tactics: upperIDs(in.Tactics),
		Threats: in.Threats, Rejected: upperIDs(in.Rejected), ByModel: strings.EqualFold(in.By, "model"),
	}
	if in.CAPEC != nil && len(in.CAPEC) == 0 {
		labels.CAPEC = []string{}
	}
	if len(in.Chances) > 0 {
		labels.Chances = map[string]float32{}
	}
	for id, chance := range in.Chances {
		id = strings.ToUpper(strings.TrimSpace(id))
		labels.Chances[id] = max(labels.Chances[id], chance)
	}
	for _, role := range threatlinker.Roles() {
		// CTID calls the first role "exploitation_technique".
		if ids := upperIDs(slices.Concat(in.Roles[string(role)], in.Roles[string(role)+"_technique"])); len(ids) > 0 {
			if labels.Roles == nil {
				labels.Roles = map[threatlinker.Role][]string{}
			}
			labels.Roles[role] = ids
			labels.Techniques = unique(append(labels.Techniques, ids...))
		}
	}
	return labels
}

func upperIDs(ids []string) []string {
	for i, id := range ids {
		ids[i] = strings.ToUpper(strings.TrimSpace(id))
	}
	return unique(ids)
}
