package model_test

import (
	"bytes"
	"slices"
	"testing"

	"threatlinker/internal/catalog"
	"threatlinker/internal/dense"
	"threatlinker/internal/kernel"
	"threatlinker/internal/linear"
	"threatlinker/internal/method"
	"threatlinker/internal/method/learned"
	"threatlinker/internal/model"
	"threatlinker/internal/nn"
	"threatlinker/internal/text"
)

func tinyModel() *model.Model {
	var counts linear.Counts
	doc := new(text.Document)
	doc.Read("sql injection")
	counts.Add(doc, 1)
	m := &model.Model{
		Catalog: catalog.New(catalog.Versions{}, []*catalog.Entry{
			{ID: "CAPEC-66", Name: "SQL Injection", Weaknesses: []string{"CWE-89"}}, {ID: "CWE-89"}, {ID: "T1190"}, {ID: "T1190.001"}, {ID: "TA0001"},
		}),
		Vocabulary: counts.Vocabulary(1), Fusion: new(linear.Network), Phrases: [][]string{{"sqli"}}, Examples: []float32{1},
		Techniques: []model.Technique{{ID: "T1190", Subs: []string{"T1190.001"}, Roles: []string{"exploitation"}}},
	}
	layout := m.Layout()
	rows := make([][]linear.Weight, layout.Rows())
	rows[0] = []linear.Weight{{Column: 0, Value: 9}, {Column: int32(layout.CWE.Start), Value: 2}}
	m.Matrix, m.Bias = linear.NewMatrix(rows), make([]float32, layout.Columns())
	const width = 2
	var params []*nn.Param
	dense.NewLayers(&nn.Weights{CPU: kernel.Best()}, width, layout.TechniqueOutputs.End, func(shape ...int) *nn.Param {
		params = append(params, nn.NewParam(nil, shape...))
		return params[len(params)-1]
	})
	m.Network, m.Shares = dense.NewNetwork(kernel.Dense(slices.Repeat([]float32{1, -1}, m.Vocabulary.Len()), width), layout.TechniqueOutputs.End, params), model.Shares{CWE: 0.5, Patterns: 0.5, Techniques: 0.5}
	adapterRows := slices.Concat(rows, make([][]linear.Weight, len(model.Eras)*m.Vocabulary.Len()))
	m.Adapters = []*model.Adapter{{Task: model.Tactics, Vocabulary: m.Vocabulary, Matrix: linear.NewMatrix(adapterRows), Bias: []float32{0, 0}, Roles: []string{""}, Sets: [][]int32{{0}}, Thresholds: []float32{0.5}}}
	return m
}

// FuzzDecode passes its input off as a body with the right checksum. Whatever is accepted must rank without a panic.
func FuzzDecode(f *testing.F) {
	var file bytes.Buffer
	if err := tinyModel().Encode(&file); err != nil {
		f.Fatal(err)
	}
	if _, err := model.Decode(file.Bytes()); err != nil {
		f.Fatal(err)
	}
	f.Add(file.Bytes()[model.BodyAt:])
	f.Fuzz(func(t *testing.T, body []byte) {
		m, err := model.Decode(model.Seal(body))
		if err != nil {
			return
		}
		rankings, err := learned.New(m).Rank(t.Context(), []method.Query{{Text: "SQL injection", CWE: []string{"CWE-89"}}}, 5)
		if err != nil || len(rankings[0].CAPEC) == 0 {
			t.Fatalf("got %v, %v", rankings, err)
		}
	})
}
