package model_test

import (
	"math"
	"testing"

	"threatlinker/internal/method"
	"threatlinker/internal/method/learned"
	"threatlinker/internal/model"
)

// The file holds a small model with an adapter, as the release with format 1 wrote it. The scores are that release's.
func TestFormat1StillAnswersTheSame(t *testing.T) {
	m, err := model.Load("testdata/format1.model")
	if err != nil {
		t.Fatal(err)
	}
	rankings, err := learned.New(m).Rank(t.Context(), []method.Query{{Text: "A buffer overflow crashes the daemon"}}, 1)
	if err != nil {
		t.Fatal(err)
	}
	r := rankings[0]
	want := map[string]float64{"CAPEC-100": 0.9968, "CWE-121": 0.5849, "T1499.004": 0.997, "TA0040": 0.9438}
	for _, got := range []method.Scored{r.CAPEC[0], r.CWE[0], r.Techniques[0], r.Tactics[0]} {
		if math.Abs(got.Score-want[got.ID]) > 0.001 {
			t.Errorf("%s scores %v, want %v", got.ID, got.Score, want[got.ID])
		}
	}
}
