package feed

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"threatlinker"
	"threatlinker/internal/catalog"
	"threatlinker/internal/input"
	"threatlinker/internal/store"
)

// errNoCVEs keeps an error page or another source's file from emptying a table.
var errNoCVEs = errors.New("the file names no CVEs; is it the right one?")

// firstDate returns the first of the values that is a date, or the zero time.
func firstDate(values ...string) time.Time {
	for _, value := range values {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", time.DateOnly, "2006.01.02", "01/02/2006"} {
			if t, err := time.Parse(layout, value); err == nil {
				return t.UTC()
			}
		}
	}
	return time.Time{}
}

func readKEV(r io.Reader) (store.Release, map[store.Key]store.KEVEntry, error) {
	var file struct {
		CatalogVersion, DateReleased string

		Vulnerabilities []struct {
			CveID, VulnerabilityName, DateAdded, DueDate, KnownRansomwareCampaignUse string
		}
	}
	if err := json.UnmarshalRead(r, &file, json.MatchCaseInsensitiveNames(true)); err != nil {
		return store.Release{}, nil, fmt.Errorf("reading KEV: %w", err)
	}
	entries := map[store.Key]store.KEVEntry{}
	for _, v := range file.Vulnerabilities {
		if key := store.KeyOf(v.CveID); key != 0 {
			ransomware := strings.EqualFold(v.KnownRansomwareCampaignUse, "known")
			entries[key] = store.KEVEntry{Name: v.VulnerabilityName, Added: v.DateAdded, Due: v.DueDate, Ransomware: ransomware}
		}
	}
	return store.Release{Version: file.CatalogVersion, Date: firstDate(file.DateReleased, file.CatalogVersion)}, entries, nil
}

// readEPSS reads the scores that follow a header, and the release that a comment above it names.
func readEPSS(table input.Table) (release store.Release, scores map[store.Key]store.Forecast, err error) {
	id, score, percentile := -1, -1, -1
	scores = map[store.Key]store.Forecast{}
	for i, row := range table.Rows {
		if min(id, score, percentile) < 0 {
			at := func(name string) int {
				return slices.IndexFunc(row, func(cell string) bool { return strings.EqualFold(cell, name) })
			}
			id, score, percentile = at("cve"), at("epss"), at("percentile")
			if len(row) > 0 && strings.HasPrefix(row[0], "#") {
				release = epssRelease(strings.Join(row, ","))
			}
			continue
		}
		row = append(row, make([]string, max(id, score, percentile, len(row)-1)+1-len(row))...)
		key := store.KeyOf(row[id])
		s, okScore := probability(row[score])
		p, okPercentile := probability(row[percentile])
		if key != 0 && okScore && okPercentile {
			scores[key] = store.Forecast{Score: s, Percentile: p}
		} else if row[id]+row[score]+row[percentile] != "" {
			return release, nil, fmt.Errorf("line %d: want a CVE id, and a score and percentile between 0 and 1", table.Lines[i])
		}
	}
	if min(id, score, percentile) < 0 {
		err = errors.New("the header cve,epss,percentile is missing")
	}
	return release, scores, err
}

func probability(s string) (float64, bool) {
	p, err := strconv.ParseFloat(strings.Replace(s, ",", ".", 1), 64)
	return p, err == nil && p >= 0 && p <= 1
}

// epssRelease reads "#model_version:v2025.03.14,score_date:2025-08-25T00:00:00Z".
func epssRelease(comment string) (release store.Release) {
	for field := range strings.SplitSeq(strings.Trim(comment, "#"), ",") {
		switch name, value, _ := strings.Cut(field, ":"); name {
		case "model_version":
			release.Version = value
		case "score_date":
			release.Date = firstDate(value)
		}
	}
	return release
}

func readCTID(r io.Reader) (store.Release, map[store.Key][]store.Mapping, error) {
	var file struct {
		Metadata struct {
			KEV     string `json:"mapping_framework_version"`
			Updated string `json:"last_update"`
		} `json:"metadata"`
		Objects []struct {
			CVE       string `json:"capability_id"`
			Type      string `json:"mapping_type"`
			Technique string `json:"attack_object_id"`
		} `json:"mapping_objects"`
	}
	if err := json.UnmarshalRead(r, &file); err != nil {
		return store.Release{}, nil, fmt.Errorf("reading CTID's mappings: %w", err)
	}
	mappings := map[store.Key][]store.Mapping{}
	// Techniques are listed in the order of an attack. One with several roles keeps the first.
	for _, pass := range []struct {
		mappingType string
		role        threatlinker.Role
	}{
		{"exploitation_technique", threatlinker.Exploitation},
		{"primary_impact", threatlinker.PrimaryImpact},
		{"secondary_impact", threatlinker.SecondaryImpact},
		{"uncategorized", ""},
	} {
		for _, o := range file.Objects {
			key, technique := store.KeyOf(o.CVE), catalog.Normalize(o.Technique)
			listed := slices.ContainsFunc(mappings[key], func(m store.Mapping) bool { return m.Technique == technique })
			if o.Type == pass.mappingType && key != 0 && technique != "" && !listed {
				mappings[key] = append(mappings[key], store.Mapping{Technique: technique, Role: string(pass.role)})
			}
		}
	}
	release := store.Release{Version: cmp.Or(file.Metadata.KEV, file.Metadata.Updated), Date: firstDate(file.Metadata.KEV, file.Metadata.Updated)}
	if !release.Date.IsZero() {
		release.Version = release.Date.Format(time.DateOnly)
	}
	return release, mappings, nil
}
