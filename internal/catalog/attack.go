package catalog

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const enterprise = "enterprise-attack"

// stixObject holds what is needed of any object of an ATT&CK bundle.
type stixObject struct {
	Type        string   `json:"type"`
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Modified    string   `json:"modified"`
	Revoked     bool     `json:"revoked"`
	Deprecated  bool     `json:"x_mitre_deprecated"`
	Domains     []string `json:"x_mitre_domains"`
	Version     string   `json:"x_mitre_version"`
	ShortName   string   `json:"x_mitre_shortname"`
	TacticRefs  []string `json:"tactic_refs"`
	Relation    string   `json:"relationship_type"`
	Source      string   `json:"source_ref"`
	Target      string   `json:"target_ref"`
	Phases      []struct {
		Chain string `json:"kill_chain_name"`
		Name  string `json:"phase_name"`
	} `json:"kill_chain_phases"`
	References []struct {
		Source string `json:"source_name"`
		ID     string `json:"external_id"`
	} `json:"external_references"`
}

// attackID returns the id under which ATT&CK publishes an object of the enterprise domain, else "".
func (o *stixObject) attackID() string {
	if len(o.Domains) > 0 && !slices.Contains(o.Domains, enterprise) {
		return ""
	}
	for _, ref := range o.References {
		if ref.Source == "mitre-attack" {
			return ref.ID
		}
	}
	return ""
}

// A bundle is ATT&CK's objects by type, and the entries made so far by STIX id.
type bundle struct {
	objects map[string][]*stixObject
	entries map[string]*Entry
	markup  *regexp.Regexp
}

// ReadATTACK reads the enterprise tactics and techniques of a STIX 2.0 or 2.1 bundle.
func ReadATTACK(r io.Reader) (Part, error) {
	var file struct {
		Objects []stixObject `json:"objects"`
	}
	if err := json.UnmarshalRead(r, &file); err != nil {
		return Part{}, fmt.Errorf("reading ATT&CK: %w", err)
	}
	b := bundle{
		objects: map[string][]*stixObject{},
		entries: map[string]*Entry{},
		markup:  regexp.MustCompile(`\s?\(Citation: [^)]*\)|</?code>|\[([^\]]*)\]\(http[^)]*\)`),
	}
	var modified string
	for i := range file.Objects {
		o := &file.Objects[i]
		b.objects[o.Type] = append(b.objects[o.Type], o)
		modified = max(modified, o.Modified)
	}
	tactics := b.tactics()
	techniques := b.techniques(tactics)
	if len(techniques) == 0 || len(tactics) == 0 {
		return Part{}, errors.New("reading ATT&CK: the bundle has no enterprise techniques and tactics")
	}
	b.relate()
	date, _, _ := strings.Cut(modified, "T")
	return Part{Version: b.version(date), Date: date, Entries: slices.Concat(techniques, tactics)}, nil
}

// version is the collection's. STIX 2.0 bundles have none, so there the major version follows
// from the last change: since version 8 of October 2020, one has come every six months.
func (b *bundle) version(date string) string {
	for _, collection := range b.objects["x-mitre-collection"] {
		if collection.Version != "" {
			return collection.Version
		}
	}
	day, _ := time.Parse(time.DateOnly, date) // no date gives year 1, which is before version 8
	months := (day.Year()-2020)*12 + int(day.Month()-time.October)
	if months < 0 {
		return "unknown"
	}
	return strconv.Itoa(8 + months/6)
}

// text drops citations and Markdown links, and puts a paragraph on a line.
func (b *bundle) text(markdown string) string {
	lines := strings.Split(b.markup.ReplaceAllString(markdown, "$1"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// entry returns nil unless the object is an enterprise entry of the given kind.
func (b *bundle) entry(o *stixObject, kind Kind) *Entry {
	id := Normalize(o.attackID())
	if KindOf(id) != kind {
		return nil
	}
	// A revoked entry stays deprecated unless a relationship names its successor.
	e := &Entry{ID: id, Name: o.Name, Deprecated: o.Deprecated || o.Revoked, Prose: &Prose{Description: b.text(o.Description)}}
	b.entries[o.ID] = e
	return e
}

// tactics returns the tactics in the order of the matrix, and then any that it lacks.
func (b *bundle) tactics() []*Entry {
	var all, ordered []*Entry
	for _, o := range b.objects["x-mitre-tactic"] {
		if e := b.entry(o, KindTactic); e != nil {
			e.ShortName = o.ShortName
			all = append(all, e)
		}
	}
	sortEntries(all)
	for _, matrix := range b.objects["x-mitre-matrix"] {
		for _, ref := range matrix.TacticRefs {
			if i := slices.Index(all, b.entries[ref]); i >= 0 && !matrix.Deprecated {
				ordered = append(ordered, all[i])
				all = slices.Delete(all, i, i+1)
			}
		}
	}
	return append(ordered, all...)
}

func (b *bundle) techniques(tactics []*Entry) []*Entry {
	var techniques []*Entry
	for _, o := range b.objects["attack-pattern"] {
		e := b.entry(o, KindTechnique)
		if e == nil {
			continue
		}
		if parent, _, isSub := strings.Cut(e.ID, "."); isSub {
			e.Parents = []string{parent}
		}
		for _, tactic := range tactics {
			for _, phase := range o.Phases {
				if phase.Chain == "mitre-attack" && phase.Name == tactic.ShortName {
					e.Tactics = appendNew(e.Tactics, tactic.ID)
				}
			}
		}
		techniques = append(techniques, e)
	}
	sortEntries(techniques)
	return techniques
}

// relate adds revocations and mitigations to the entries.
func (b *bundle) relate() {
	mitigations := map[string]string{}
	for _, o := range b.objects["course-of-action"] {
		if !o.Deprecated && !o.Revoked {
			mitigations[o.ID] = strings.TrimSpace(o.attackID() + " " + o.Name)
		}
	}
	for _, o := range b.objects["relationship"] {
		source, target := b.entries[o.Source], b.entries[o.Target]
		switch {
		case target == nil || o.Deprecated || o.Revoked:
		case o.Relation == "revoked-by" && source != nil && source.Deprecated:
			source.RevokedBy, source.Deprecated = target.ID, false
		case o.Relation == "mitigates" && mitigations[o.Source] != "":
			text := strings.TrimSuffix(mitigations[o.Source]+": "+b.text(o.Description), ": ")
			target.Prose.Mitigations = append(target.Prose.Mitigations, text)
		}
	}
	for _, e := range b.entries {
		slices.Sort(e.Prose.Mitigations)
	}
}
