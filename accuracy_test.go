package threatlinker_test

import (
	"path/filepath"
	"testing"

	"threatlinker"
	"threatlinker/internal/atomicfile"
	"threatlinker/internal/eval"
	"threatlinker/internal/input"
	"threatlinker/internal/model"
	"threatlinker/internal/testenv"
	"threatlinker/internal/train"
)

// tolerance is how far a change may lower a figure that was reached.
const tolerance = 0.01

// checkFigures scores a model on a test file. Raise a figure, here and in docs/accuracy.md, when a model beats it.
func checkFigures(t *testing.T, modelPath, name string, textOnly bool, reached map[string]float64) {
	t.Helper()
	path := testenv.Shared(t, "data", "test", name+".jsonl")
	file, err := eval.Collect(name, input.ReadFile(path, input.Options{Labels: true}))
	if err != nil {
		t.Fatal(err)
	}
	m, err := model.Default()
	if err != nil {
		t.Fatal(err)
	}
	opts := eval.Defaults()
	opts.TextOnly, opts.Resamples, opts.OwnLabels = textOnly, 0, name == "techniques-cve2attck"
	report, err := eval.Run(t.Context(), m.Catalog, []eval.File{file}, []threatlinker.Options{{Model: modelPath}}, opts)
	if err != nil {
		t.Fatal(err)
	}
	for metric, want := range reached {
		got, _ := report.Results[0].Scores[0].Metrics.Get(metric)
		t.Logf("%s, text only %v: %s %.3f", name, textOnly, metric, got.Value)
		if got.Value < want-tolerance {
			t.Errorf("%s: %s fell from %.3f to %.3f", name, metric, want, got.Value)
		}
	}
}

func TestDefaultModelKeepsItsAccuracy(t *testing.T) {
	checkFigures(t, "", "capec-gt1", true, map[string]float64{"pair_mrr": 0.705})
	checkFigures(t, "", "capec-gt2", true, map[string]float64{"first_hit_mrr": 0.805, "recall@10": 0.924})
	checkFigures(t, "", "cwe-ctircm", true, map[string]float64{"accuracy": 0.791})
	checkFigures(t, "", "techniques-triage", true, map[string]float64{"map": 0.630, "recall@5": 0.657})
	checkFigures(t, "", "techniques-cve2attck", true, map[string]float64{"weighted_f1": 0.523})
}

func TestTacticsTrainingKeepsItsAccuracy(t *testing.T) {
	records, err := train.ReadRecords(testenv.Shared(t, "data", "train", "tactics-paper.jsonl"), input.Options{Labels: true})
	if err != nil {
		t.Fatal(err)
	}
	base, err := model.Default()
	if err != nil {
		t.Fatal(err)
	}
	trained := func(opts train.Options) string {
		m, err := train.Adapt(t.Context(), base, model.Tactics, records, opts)
		if err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(t.TempDir(), "tactics.model")
		if err := atomicfile.Write(path, m.Encode); err != nil {
			t.Fatal(err)
		}
		return path
	}
	usual := trained(train.Options{Seed: 1})
	checkFigures(t, usual, "tactics-paper", true, map[string]float64{"weighted_f1": 0.811})
	checkFigures(t, usual, "tactics-paper", false, map[string]float64{"weighted_f1": 0.890})
	checkFigures(t, trained(train.Options{Seed: 1, AsGiven: true}), "tactics-paper", false, map[string]float64{"weighted_f1": 0.901})
}
