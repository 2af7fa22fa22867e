package hybrid_test

import (
	"math"
	"strings"
	"testing"

	"threatlinker/internal/catalog"
	"threatlinker/internal/hub"
	"threatlinker/internal/kernel"
	"threatlinker/internal/method"
	"threatlinker/internal/method/hybrid"
	"threatlinker/internal/method/semantic"
	"threatlinker/internal/transformer"
	"threatlinker/internal/transformer/transformertest"
)

func TestScoreIsTheWeightedSum(t *testing.T) {
	patterns := []*catalog.Entry{
		{ID: "CAPEC-1", Name: "Cookie Theft", Prose: &catalog.Prose{Description: "takes a session"}},
		{ID: "CAPEC-2", Name: "Heap Overflow", Prose: &catalog.Prose{Description: "writes past a block"}},
		{ID: "CAPEC-3", Name: "Stack Overflow", Prose: &catalog.Prose{}},
	}
	keywords := map[string]float64{"CAPEC-1": 0, "CAPEC-2": 1, "CAPEC-3": 0.5}
	encoder, err := transformer.Load(hub.Folder(transformertest.New("bert", 1).Save(t)), transformer.Options{Precision: kernel.Float32})
	if err != nil {
		t.Fatal(err)
	}
	similarity, err := semantic.New(t.Context(), encoder, patterns, semantic.Options{CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	rank := func(m method.Method) []method.Scored {
		rankings, err := m.Rank(t.Context(), []method.Query{{Text: "a cookie"}, {Text: "An overflow of the heap."}}, 3)
		if err != nil || len(rankings[1].CAPEC) != 3 {
			t.Fatalf("got %v, error %v", rankings, err)
		}
		return rankings[1].CAPEC
	}
	alone := map[string]float64{}
	for _, s := range rank(similarity) {
		alone[s.ID] = s.Score
	}
	for _, alpha := range []float64{0, 0.3, 1} {
		previous := 1.0
		for _, s := range rank(hybrid.New(similarity, patterns, alpha)) {
			if want := alpha*alone[s.ID] + (1-alpha)*keywords[s.ID]; math.Abs(s.Score-want) > 1e-6 || s.Score > previous {
				t.Errorf("alpha %v: %s scores %v after %v, want %v", alpha, s.ID, s.Score, previous, want)
			}
			previous = s.Score
			if last := s.Fields[len(s.Fields)-1]; last != (method.Field{Name: "keywords", Score: keywords[s.ID]}) {
				t.Errorf("%s has the fields %v", s.ID, s.Fields)
			}
			if strings.Contains(s.Evidence[0], "overflow") != (keywords[s.ID] > 0) {
				t.Errorf("%s has the evidence %q", s.ID, s.Evidence)
			}
		}
	}
}
