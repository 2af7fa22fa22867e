package eval

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"threatlinker"
	"threatlinker/internal/catalog"
	"threatlinker/internal/input"
	"threatlinker/internal/testenv"
	"threatlinker/internal/threat"
)

func smallCatalog() *catalog.Catalog {
	return catalog.New(catalog.Versions{}, []*catalog.Entry{
		{ID: "CAPEC-1", Name: "One"},
		{ID: "CAPEC-2", Name: "Two", Parents: []string{"CAPEC-1"}},
		{ID: "CAPEC-3", Name: "Three", Parents: []string{"CAPEC-1"}},
		{ID: "CAPEC-4", Name: "Four"},
		{ID: "CAPEC-5", Deprecated: true},
		{ID: "T0001", Tactics: []string{"TA0001"}},
		{ID: "T0001.001", Parents: []string{"T0001"}},
		{ID: "T0002", Tactics: []string{"TA0001"}},
		{ID: "T0003", RevokedBy: "T0001.001"},
	})
}

// A trial is a record's labels, and a ranking whose entries are "ID" or "ID=SCORE".
type trial struct{ labels, ranking string }

func linksOf(ranking string) []threatlinker.Link {
	var links []threatlinker.Link
	for entry := range strings.FieldsSeq(ranking) {
		id, score, _ := strings.Cut(entry, "=")
		link := threatlinker.Link{ID: id}
		_, _ = fmt.Sscan(score, &link.Score)
		links = append(links, link)
	}
	return links
}

// judge scores trials as if the learned method had made the rankings.
func judge(t rapid.TB, task string, opts Options, trials ...trial) (Result, Score) {
	t.Helper()
	f := File{Name: "trials"}
	for i, trial := range trials {
		r := input.Record{ID: fmt.Sprint("V", i)}
		ids := strings.Fields(trial.labels)
		r.Labels = input.Labels{CAPEC: ids, CWE: ids, Techniques: ids, Tactics: ids}
		f.Records = append(f.Records, r)
	}
	opts.Tasks = []string{task}
	sets, err := datasets(f, smallCatalog(), &opts)
	if err != nil {
		t.Fatal(err)
	}
	d := sets[0]
	var outcomes []outcome
	for i, trial := range trials {
		links := linksOf(trial.ranking)
		r := threatlinker.Result{CAPEC: links, CWE: links, Techniques: links, Tactics: links}
		outcomes = append(outcomes, d.compare(d.items[i], d.prediction(&r, true)))
	}
	score, err := d.score(context.Background(), Method{Name: "learned", Method: "learned"}, [][]outcome{outcomes})
	if err != nil {
		t.Fatal(err)
	}
	return d.result(""), score
}

func expect(t *testing.T, s Score, want map[string]float64) {
	t.Helper()
	for name, value := range want {
		if m, ok := s.Metrics.Get(name); !ok || math.Abs(m.Value-value) > 1e-9 {
			t.Errorf("%s = %v, want %v", name, m.Value, value)
		}
	}
}

func TestRankingMetrics(t *testing.T) {
	opts := Defaults()
	opts.K = []int{1, 3}
	result, s := judge(t, "capec", opts,
		trial{"CAPEC-1 CAPEC-3", "CAPEC-1 CAPEC-2 CAPEC-3 CAPEC-4"}, // ranks 1 and 3
		trial{"CAPEC-2", "CAPEC-3 CAPEC-2 CAPEC-1 CAPEC-4"},         // rank 2
		trial{"CAPEC-1 CAPEC-5", "CAPEC-4 CAPEC-3 CAPEC-2 CAPEC-1"}, // rank 4, and one that cannot be ranked
	)
	expect(t, s, map[string]float64{
		"accuracy":      1. / 3,
		"pair_mrr":      (1 + 1./3 + 1./2 + 1./4) / 5,
		"first_hit_mrr": (1 + 1./2 + 1./4) / 3,
		"map":           ((1+2./3)/2 + 1./2 + 1./4/2) / 3,
		"recall@1":      1. / 5, "precision@1": 1. / 3, "f1@1": 1. / 4,
		"recall@3": 3. / 5, "precision@3": 3. / 9, "f1@3": 3. / 7, "mean_recall@3": 2. / 3,
		// Exact; a sibling, which shares one of two ids; unrelated.
		"hierarchical_accuracy": (1 + 0.5 + 0) / 3,
	})
	if result.Pairs != 5 || result.Labels != 4 || !slices.Equal(result.Unrankable, []string{"CAPEC-5"}) {
		t.Errorf("got %+v", result)
	}
	if want := (Point{4, 4. / 5, 4. / 12}); s.Curve[3] != want {
		t.Errorf("the curve has %v, want %v", s.Curve[3], want)
	}
}

func TestSetMetrics(t *testing.T) {
	opts := Defaults()
	opts.Examples = 1
	_, s := judge(t, "tactics", opts, trial{"A B", "A B"}, trial{"A", "A C"}, trial{"A", "B"}, trial{"B", ""})
	// A has precision 1, recall 2/3 and F1 4/5. B has 1/2 of each. C is no record's label.
	expect(t, s, map[string]float64{
		"weighted_precision": (3 + 1.) / 5, "weighted_recall": 3. / 5, "weighted_f1": (3*0.8 + 1) / 5,
		"macro_precision": 0.75, "macro_recall": 7. / 12, "macro_f1": 0.65,
		"micro_f1": 0.6, "subset_accuracy": 0.25, "answered": 0.75,
	})
	want := LabelScore{ID: "B", Support: 2, Frequency: 2, TP: 1, FP: 1, FN: 1, TN: 1, Accuracy: 0.5, Precision: 0.5, Recall: 0.5, F1: 0.5}
	if len(s.Labels) != 3 || s.Labels[1] != want {
		t.Errorf("got %+v", s.Labels)
	}
	examples := []Example{
		{"right", "V0", "", []string{"A", "B"}, []string{"A", "B"}},
		{"partly right", "V1", "", []string{"A"}, []string{"A", "C"}},
		{"wrong", "V2", "", []string{"A"}, []string{"B"}},
	}
	if !reflect.DeepEqual(s.Examples, examples) {
		t.Errorf("got %+v", s.Examples)
	}
}

func TestTechniquesCompareCurrentParents(t *testing.T) {
	_, s := judge(t, "techniques", Defaults(),
		trial{"T0003", "T0001"},                             // revoked by a sub-technique of T0001
		trial{"T0002", "T0001.001 T0001 T0001.002 T0002"},   // second among parents
		trial{"T0001 T0001.001", "T0001.001=0.9 T0002=0.8"}, // one label, so the file is not multilabel
	)
	expect(t, s, map[string]float64{"pair_mrr": 2.5 / 3, "subset_accuracy": 2. / 3, "hierarchical_accuracy": 2.5 / 3})
}

func TestPredictedSet(t *testing.T) {
	trials := []trial{{"CAPEC-1 CAPEC-2", "CAPEC-4=0.6 CAPEC-1=0.25 CAPEC-2=0.1"}}
	for want, change := range map[string]func(*Options){
		"CAPEC-1 CAPEC-4":         func(*Options) {},
		"CAPEC-4":                 func(o *Options) { o.Threshold = 0.9 },
		"CAPEC-1 CAPEC-2 CAPEC-4": func(o *Options) { o.SetSize = 7 },
		"CAPEC-1":                 func(o *Options) { o.OwnLabels = true },
	} {
		opts := Defaults()
		opts.Examples = 1
		change(&opts)
		if _, s := judge(t, "capec", opts, trials...); strings.Join(s.Examples[0].Predicted, " ") != want {
			t.Errorf("got %v, want %s", s.Examples[0].Predicted, want)
		}
	}
}

func TestThreatsFollowFromPatterns(t *testing.T) {
	opts := Defaults()
	opts.Threats = threat.Table{"CAPEC-1": {"R1: Fraud", "R2: Outage"}, "CAPEC-4": {"R2: Outage"}}
	_, s := judge(t, "threats", opts, trial{"CAPEC-2", "CAPEC-4=0.9 CAPEC-1=0.1"}, trial{"CAPEC-4", "CAPEC-4=0.9"})
	// Outage is found both times, and fraud is missed once.
	expect(t, s, map[string]float64{"weighted_precision": 2. / 3, "weighted_recall": 2. / 3, "subset_accuracy": 0.5})
	if s.Labels[0].ID != "R2" || s.Labels[0].Name != "Outage" {
		t.Errorf("got %+v", s.Labels)
	}
}

func TestCalibration(t *testing.T) {
	_, s := judge(t, "cwe", Defaults(), trial{"A", "A=1"}, trial{"A", "B=0.9"}, trial{"A", "A=0.25"}, trial{"A", "B=0.25"})
	expect(t, s, map[string]float64{"ece": (0.45 + 0.25) / 2})
	if want := []Bin{{2, 0.25, 0.5}, {2, 0.95, 0.5}}; !slices.Equal(s.Reliability, want) {
		t.Errorf("got %v", s.Reliability)
	}
}

func TestBootstrapInterval(t *testing.T) {
	trials := slices.Repeat([]trial{{"A", "A"}, {"A", "B"}}, 200)
	_, s := judge(t, "cwe", Defaults(), trials...)
	// The normal approximation gives 0.5 ± 1.96 × 0.025.
	m, _ := s.Metrics.Get("accuracy")
	if math.Abs(m.Interval[0]-0.451) > 0.01 || math.Abs(m.Interval[1]-0.549) > 0.01 {
		t.Errorf("got %v", m.Interval)
	}
	if _, again := judge(t, "cwe", Defaults(), trials...); !reflect.DeepEqual(s, again) {
		t.Error("the same seed gave other figures")
	}
}

func TestMetricProperties(t *testing.T) {
	ids := strings.Fields("CAPEC-1 CAPEC-2 CAPEC-3 CAPEC-4 CAPEC-5")
	some := func(least int) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfNDistinct(rapid.SampledFrom(ids), least, len(ids), rapid.ID), func(s []string) string { return strings.Join(s, " ") })
	}
	opts := Options{K: []int{1, 2, 5}}
	testenv.Check(t, func(t *rapid.T) {
		trials := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) trial {
			return trial{some(1).Draw(t, "labels"), some(0).Draw(t, "ranking")}
		}), 1, 12).Draw(t, "trials")
		_, s := judge(t, "capec", opts, trials...)
		_, doubled := judge(t, "capec", opts, rapid.Permutation(slices.Concat(trials, trials)).Draw(t, "order")...)
		value := map[string]float64{}
		for i, m := range s.Metrics {
			value[m.Name] = m.Value
			if !(m.Value >= 0 && m.Value <= 1+1e-9) || math.Abs(m.Value-doubled.Metrics[i].Value) > 1e-9 {
				t.Errorf("%s is %v, and %v on the records doubled and shuffled", m.Name, m.Value, doubled.Metrics[i].Value)
			}
		}
		for _, pair := range [][2]string{
			{"recall@1", "recall@2"}, {"recall@2", "recall@5"}, {"pair_mrr", "recall@5"}, {"accuracy", "first_hit_mrr"},
			{"accuracy", "hierarchical_accuracy"}, {"subset_accuracy", "accuracy"}, {"map", "mean_recall@5"},
		} {
			if value[pair[0]] > value[pair[1]]+1e-9 {
				t.Errorf("%s exceeds %s: %v", pair[0], pair[1], value)
			}
		}

		for i := range trials {
			trials[i].ranking = trials[i].labels
		}
		_, perfect := judge(t, "capec", Options{K: []int{5}, SetSize: 5}, trials...)
		for _, name := range []string{"map", "first_hit_mrr", "recall@5", "weighted_f1", "macro_f1", "subset_accuracy"} {
			if m, _ := perfect.Metrics.Get(name); math.Abs(m.Value-1) > 1e-9 {
				t.Errorf("the labels themselves get %s = %v", name, m.Value)
			}
		}
	})
}
