package train

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"threatlinker"
	"threatlinker/internal/catalog"
	"threatlinker/internal/hub"
	"threatlinker/internal/input"
	"threatlinker/internal/method"
	"threatlinker/internal/method/learned"
	"threatlinker/internal/model"
	"threatlinker/internal/transformer/transformertest"
)

type flaw struct{ text, cwe, capec, technique, cvss string }

var flaws = []flaw{
	{"SQL injection lets remote users read the database", "CWE-89", "CAPEC-66", "T1190", "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N"},
	{"A buffer overflow crashes the daemon", "CWE-121", "CAPEC-100", "T1499.004", "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H"},
}

func tinyCorpus() (*Corpus, [][]input.Record) {
	entries := []*catalog.Entry{
		{ID: "CAPEC-66", Name: "SQL Injection"}, {ID: "CAPEC-100", Name: "Overflow Buffers"}, {ID: "CAPEC-62", Name: "Cross Site Request Forgery"},
		{ID: "CWE-89", Name: "SQL"}, {ID: "CWE-121", Name: "Stack", Parents: []string{"CWE-787"}}, {ID: "CWE-787", Name: "Write", Simplified: true},
		{ID: "T1189"}, {ID: "T1190"}, {ID: "T1499"}, {ID: "T1499.004"}, {ID: "T1000", RevokedBy: "T1190"}, {ID: "TA0001"}, {ID: "TA0040"},
	}
	for _, e := range entries {
		e.Prose = &catalog.Prose{Description: "About " + e.Name}
	}
	corpus := &Corpus{Catalog: catalog.New(catalog.Versions{}, entries)}
	var labelled []input.Record
	for i := range 200 {
		f := flaws[i%2]
		r := input.Record{Assigner: fmt.Sprint("cna", i%7),
			ID: fmt.Sprintf("CVE-2099-%04d", i), Description: fmt.Sprintf("%s in Product%d before 2.0.", f.text, i),
			CWE: []string{f.cwe}, CAPEC: []string{f.capec}, CVSS: f.cvss}
		corpus.CVEs = append(corpus.CVEs, r)
		id := strings.Replace(f.technique, "T1190", "T1000", 1) // a label from before a revocation
		labelled = append(labelled, input.Record{
			ID:     r.ID,
			Labels: input.Labels{Techniques: []string{id}, Roles: map[threatlinker.Role][]string{threatlinker.PrimaryImpact: {id}}},
		})
	}
	return corpus, [][]input.Record{corpus.Describe(labelled)}
}

func rank(t *testing.T, m *model.Model, text string) method.Ranking {
	t.Helper()
	rankings, err := learned.New(m).Rank(t.Context(), []method.Query{{Text: text}}, 3)
	if err != nil {
		t.Fatal(err)
	}
	return rankings[0]
}

func TestModelLearnsAndRepeats(t *testing.T) {
	t.Run("linear", func(t *testing.T) { checkModel(t, nil) })
	t.Run("distilled", func(t *testing.T) {
		m := checkModel(t, hub.Folder(transformertest.New("bert", 1).Save(t)))
		if m.Network == nil || m.Shares != networkShares {
			t.Errorf("the network has the shares %v", m.Shares)
		}
	})
}

func checkModel(t *testing.T, encoder hub.Files) *model.Model {
	t.Helper()
	var files [2]bytes.Buffer
	for i := range files {
		corpus, labelled := tinyCorpus()
		m, err := Model(t.Context(), corpus, labelled, Options{Seed: 3, Encoder: encoder})
		if err != nil {
			t.Fatal(err)
		}
		if err := m.Encode(&files[i]); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
		t.Error("the same seed gives another file")
	}
	m, err := model.Decode(files[0].Bytes())
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range flaws {
		r := rank(t, m, f.text)
		got := []string{r.CWE[0].ID, r.CAPEC[0].ID, r.Techniques[0].ID, r.Techniques[0].Role}
		if want := []string{f.cwe, f.capec, f.technique, "primary_impact"}; !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", f.text, got, want)
		}
	}
	if r := rank(t, m, "CSRF in the settings page"); r.CAPEC[0].ID != "CAPEC-62" {
		t.Errorf("a pattern without examples is not found: %+v", r.CAPEC)
	}
	if r := rank(t, m, flaws[1].text); r.CWE[1].ID != "CWE-787" || r.CWE[1].Score < 0.2 {
		t.Errorf("the ancestor in NVD's list has no share: %+v", r.CWE)
	}
	return m
}

func TestGuessesTeachTheirChancesAndLeaveDetailsAlone(t *testing.T) {
	corpus, labelled := tinyCorpus()
	const text = "A buffer overflow in the portal's forms"
	var guessed []input.Record
	for i := range 300 {
		r := written(fmt.Sprintf("%s in Product%d.", text, i))
		r.Labels.Chances = map[string]float32{"T1499": 0.9, "T1189": 0.4, "T9999": 1}
		guessed = append(guessed, *r)
	}
	corpus.CVEs = append(corpus.CVEs, guessed[:leastCount]...)
	m, err := Model(t.Context(), corpus, append(labelled, guessed), Options{})
	if err != nil {
		t.Fatal(err)
	}
	r := rank(t, m, text)
	got := []string{r.Techniques[0].ID, r.Techniques[1].ID}
	if want := []string{"T1499.004", "T1189"}; !slices.Equal(got, want) || r.Techniques[1].Score > 0.6 {
		t.Errorf("got %v with %.2f for the second, want %v", got, r.Techniques[1].Score, want)
	}
}

func TestExcludedCVEsDescribeNothing(t *testing.T) {
	corpus, _ := tinyCorpus()
	ids := []input.Record{{ID: "CVE-2099-0004"}, {ID: "CVE-2099-0005"}}
	corpus.Exclude(ids[:1])
	if got := corpus.Describe(ids); len(corpus.CVEs) != 199 || len(got) != 1 || got[0].CWE[0] != "CWE-121" {
		t.Errorf("%d CVEs are left, and describe %+v", len(corpus.CVEs), got)
	}
}

func TestTrainingStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	corpus, labelled := tinyCorpus()
	if _, err := Model(ctx, corpus, labelled, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOneRejectionCarriesToASimilarTextOnly(t *testing.T) {
	base, err := model.Default()
	if err != nil {
		t.Fatal(err)
	}
	const text, similar, other = "SQL injection in the Quokka report builder", "Another SQL injection in the Quokka report builder's export", "Stored XSS in the comment field"
	m, err := Adapt(t.Context(), base, model.CAPEC, []input.Record{{
		Description: text, Labels: input.Labels{Rejected: []string{"CAPEC-66"}},
	}}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if before, after := rank(t, base, similar).CAPEC[0], rank(t, m, similar).CAPEC[0]; before.ID != "CAPEC-66" || after.ID == "CAPEC-66" {
		t.Errorf("the similar text gives %s before and %s after", before.ID, after.ID)
	}
	if before, after := rank(t, base, other).CAPEC[0], rank(t, m, other).CAPEC[0]; before.ID != after.ID {
		t.Errorf("the other text gives %s before and %s after", before.ID, after.ID)
	}
}

func TestWordingCoversEveryPattern(t *testing.T) {
	m, err := model.Default()
	if err != nil {
		t.Fatal(err)
	}
	patterns := m.Catalog.Live(catalog.KindPattern)
	w := readWording(patterns)
	for i, p := range patterns {
		if len(w.phrases[i]) == 0 || len(w.examples[i]) == 0 {
			t.Errorf("%s has no phrase or no example", p.ID)
		}
	}
}

func TestDistillingNeedsNoLabelledFile(t *testing.T) {
	corpus, _ := tinyCorpus()
	m, err := Model(t.Context(), corpus, nil, Options{Encoder: hub.Folder(transformertest.New("bert", 1).Save(t))})
	if err != nil {
		t.Fatal(err)
	}
	if r := rank(t, m, flaws[0].text); r.CAPEC[0].ID != flaws[0].capec || len(r.Techniques) > 0 {
		t.Errorf("got %+v", r)
	}
}
