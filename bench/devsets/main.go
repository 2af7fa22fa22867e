// Command devsets splits the training data into development sets, on which every setting of
// the default model is chosen. It writes the sets, the ids to keep out of training, and what is
// left of the labelled files. bench/accuracy.sh trains on those and scores the sets.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"threatlinker"
	"threatlinker/internal/input"
	"threatlinker/internal/train"
)

const (
	// templateCNA wrote two thirds of all CNA labels, from templates.
	templateCNA = "Patchstack"
	// perPattern is the most CVEs of one pattern in the balanced set, and perCNA the most of one CNA in its set.
	perPattern, perCNA = 4, 40
)

type labelled struct {
	threatlinker.Vulnerability
	Labels map[string]any `json:"labels,omitempty"`
}

// sets holds the lines of each file to write.
type sets map[string][]labelled

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: devsets DATA OUT, from the repository's root")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "devsets:", err)
		os.Exit(1)
	}
}

func run(data, out string) error {
	corpus, err := train.ReadCorpus(context.Background(), filepath.Join(data, "mirror"), os.Stderr)
	if err != nil {
		return err
	}
	testIDs, err := train.ReadRecords(filepath.Join(data, "test", "ids.txt"), input.Options{Skip: func(error) {}})
	if err != nil {
		return err
	}
	corpus.Exclude(testIDs)

	s := sets{}
	s.splitCorpus(corpus)
	s.splitFeedback(corpus)
	sampled, err := train.ReadRecords("labels/capec-model-labelled-sampled.jsonl", input.Options{Labels: true})
	if err != nil {
		return err
	}
	s.splitBalanced(corpus.Describe(sampled))
	for _, name := range []string{"techniques-kev", "techniques-ctid2021", "techniques-cve2attck"} {
		records, err := train.ReadRecords(filepath.Join(data, "train", name+".jsonl"), input.Options{Labels: true})
		if err != nil {
			return err
		}
		s.splitTechniques(name, records)
	}
	return s.write(out)
}

func oneIn(n uint32, key string) bool { return crc32.ChecksumIEEE([]byte(key))/7%n == 0 }

// hold keeps a record out of training and, if set is not empty, puts it in that set and in the task's pool of all sets.
func (s sets) hold(set string, r input.Record, task string, labels []string) {
	s["held-out"] = append(s["held-out"], labelled{ID: r.ID})
	if set != "" {
		v := threatlinker.Vulnerability{ID: r.ID, Description: r.Description, CWE: r.CWE, CVSS: r.CVSS}
		for _, name := range []string{"dev-" + set, "pooled-" + task} {
			s[name] = append(s[name], labelled{v, map[string]any{task: labels}})
		}
	}
}

// splitCorpus holds out a quarter of the CNAs that give patterns, and blocks of the latest
// ids that NVD, or CISA and the CNAs, gave weaknesses. Neighbouring ids often share a text.
func (s sets) splitCorpus(corpus *train.Corpus) {
	taken := map[string]int{}
	for _, r := range corpus.CVEs {
		year, _ := strconv.Atoi(r.ID[4:8])
		number, _ := strconv.Atoi(r.ID[9:])
		weaknesses := slices.DeleteFunc(slices.Clone(r.CWE), func(id string) bool {
			e := corpus.Catalog.Current(id)
			return e == nil || e.Prohibited
		})
		switch {
		case len(r.CAPEC) > 0 && r.Assigner != templateCNA && oneIn(4, r.Assigner):
			set := "capec-unseen-cnas"
			if taken[r.Assigner]++; taken[r.Assigner] > perCNA {
				set = ""
			}
			s.hold(set, r, "capec", r.CAPEC)
		case len(weaknesses) == 0 || r.Assigner == templateCNA:
		case year == 2021 && len(r.CWEBy.NVD) > 0 && number/500%3 == 0:
			s.hold("cwe-nvd-2021", r, "cwe", weaknesses)
		case year >= 2024 && number/1000%5 == 0:
			s.hold("cwe-2024", r, "cwe", weaknesses)
		}
	}
}

// splitFeedback treats each held-out CNA as a team of analysts, who give feedback on the earlier half of their CVEs.
func (s sets) splitFeedback(corpus *train.Corpus) {
	byCNA := map[string][]labelled{}
	for _, line := range s["dev-capec-unseen-cnas"] {
		cna := corpus.Find(line.ID).Assigner
		byCNA[cna] = append(byCNA[cna], line)
	}
	for _, cna := range slices.Sorted(maps.Keys(byCNA)) {
		if lines := byCNA[cna]; len(lines) >= perCNA/2 {
			s["feedback"] = append(s["feedback"], lines[:len(lines)/2]...)
			s["feedback-later"] = append(s["feedback-later"], lines[len(lines)/2:]...)
		}
	}
}

// splitBalanced holds out every other year of the sampled labels, which no phrase or model chose,
// and keeps a few for each pattern, as the experts' sets do.
func (s sets) splitBalanced(records []input.Record) {
	taken := map[string]int{}
	for _, r := range records {
		if len(r.Labels.CAPEC) == 0 || r.ID[7]%2 == 0 {
			continue
		}
		set := "capec-balanced"
		if taken[r.Labels.CAPEC[0]]++; taken[r.Labels.CAPEC[0]] > perPattern {
			set = "capec-common"
		}
		s.hold(set, r, "capec", r.Labels.CAPEC)
	}
}

func (s sets) splitTechniques(name string, records []input.Record) {
	for _, r := range records {
		if oneIn(4, r.ID) {
			s.hold(name, r, "techniques", r.Labels.Techniques)
		} else {
			s[name] = append(s[name], labelled{r.Vulnerability, map[string]any{"techniques": r.Labels.Techniques, "roles": r.Labels.Roles}})
		}
	}
}

func (s sets) write(dir string) error {
	for name, lines := range s {
		file, err := os.Create(filepath.Join(dir, name+".jsonl"))
		if err != nil {
			return err
		}
		encoder := json.NewEncoder(file)
		for _, line := range lines {
			err = errors.Join(err, encoder.Encode(line))
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
