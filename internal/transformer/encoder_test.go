package transformer_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"threatlinker/internal/hub"
	"threatlinker/internal/kernel"
	"threatlinker/internal/transformer"
	tiny "threatlinker/internal/transformer/transformertest"
)

const sample = "a heap overflow lets remote attackers run code"

func load(tb testing.TB, m *tiny.Model, p kernel.Precision) *transformer.Encoder {
	tb.Helper()
	e, err := transformer.Load(hub.Folder(m.Save(tb)), transformer.Options{Precision: p})
	if err != nil {
		tb.Fatal(err)
	}
	return e
}

func embed(tb testing.TB, e *transformer.Encoder, texts ...string) kernel.Matrix {
	tb.Helper()
	embeddings, err := e.Embed(tb.Context(), e.Tokenize(texts...), nil)
	if err != nil {
		tb.Fatal(err)
	}
	return embeddings
}

func distance[T float32 | float64](got []float32, want []T) float64 {
	var squares float64
	for i := range got {
		squares += math.Pow(float64(got[i])-float64(want[i]), 2)
	}
	return math.Sqrt(squares)
}

func TestFamiliesMatchTheirDefinition(t *testing.T) {
	texts := []string{sample, "", "x", strings.Repeat(sample+" ", 9)}
	for _, kind := range []string{"bert", "roberta", "mpnet"} {
		m := tiny.New(kind, 1)
		var want [][]float64
		for p, tolerance := range []float64{kernel.Float32: 1e-5, kernel.Int16: 1e-3, kernel.Int8: 0.06} {
			e := load(t, m, kernel.Precision(p))
			got := embed(t, e, texts...)
			for i, ids := range e.Tokenize(texts...) {
				if len(want) == i {
					want = append(want, reference{m, kind}.embed(ids, "mean"))
				}
				if d := distance(got.Row(i), want[i]); !(d <= tolerance) {
					t.Errorf("%s in %s: text %d is off by %g", kind, kernel.Precision(p), i, d)
				}
			}
		}
	}
}

func withPooling(m *tiny.Model, config string) *tiny.Model {
	m.Files["modules.json"] = `[{"path":"","type":"sentence_transformers.models.Transformer"},
		{"path":"1_Pooling","type":"sentence_transformers.models.Pooling"},{"path":"2","type":"x.Normalize"}]`
	m.Files["1_Pooling/config.json"] = config
	return m
}

func TestPoolingFollowsTheConfig(t *testing.T) {
	for config, pooling := range map[string]string{
		`{"pooling_mode_cls_token":true,"pooling_mode_mean_tokens":false}`: "cls",
		`{"pooling_mode_max_tokens":true}`:                                 "max",
		`{"pooling_mode_mean_sqrt_len_tokens":true}`:                       "mean",
		`{"pooling_mode":"cls"}`:                                           "cls",
	} {
		m := withPooling(tiny.New("bert", 1), config)
		e := load(t, m, kernel.Float32)
		if d := distance(embed(t, e, sample).Row(0), reference{m, "bert"}.embed(e.Tokenize(sample)[0], pooling)); d > 1e-5 {
			t.Errorf("%s: off by %g", config, d)
		}
	}
}

func TestLengthFollowsTheConfig(t *testing.T) {
	for _, c := range []struct {
		kind, file, content string
		want                int
	}{
		{"bert", "tokenizer_config.json", `{"model_max_length":1000000000000000019884624838656}`, tiny.Positions},
		{"roberta", "sentence_bert_config.json", `{"max_seq_length":512}`, tiny.Positions - 2},
		{"mpnet", "sentence_bert_config.json", `{"max_seq_length":12}`, 12},
		{"bert", "tokenizer_config.json", `{"model_max_length":20}`, 20},
	} {
		m := withPooling(tiny.New(c.kind, 1), `{"pooling_mode":"mean"}`)
		m.Files[c.file] = c.content
		if got := len(load(t, m, kernel.Float32).Tokenize(strings.Repeat(sample, 99))[0]); got != c.want {
			t.Errorf("%s with %s: %d tokens, want %d", c.kind, c.content, got, c.want)
		}
	}
}

func TestBatchesChangeNothing(t *testing.T) {
	var texts []string
	for i := range 60 {
		texts = append(texts, strings.Repeat(sample, 3)[i:2*i])
	}
	for _, p := range []kernel.Precision{kernel.Float32, kernel.Int16, kernel.Int8} {
		e := load(t, tiny.New("mpnet", 1), p)
		var done atomic.Int64
		all, err := e.Embed(t.Context(), e.Tokenize(texts...), func(n int) { done.Add(int64(n)) })
		if err != nil || done.Load() != int64(len(texts)) {
			t.Fatalf("%d texts reported done, error %v", done.Load(), err)
		}
		for i, text := range texts {
			if !slices.Equal(embed(t, e, text).Row(0), all.Row(i)) {
				t.Fatalf("%s: text %d differs when it is alone", p, i)
			}
		}
	}
}

func TestEmbedFailures(t *testing.T) {
	m := tiny.New("bert", 1)
	e := load(t, m, kernel.Float32)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := e.Embed(ctx, e.Tokenize(sample), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
	m.Tensors["embeddings.LayerNorm.bias"].Data[3] = float32(math.NaN())
	e = load(t, m, kernel.Int16)
	if _, err := e.Embed(t.Context(), e.Tokenize(sample), nil); err == nil || !strings.Contains(err.Error(), "not a number") {
		t.Errorf("with NaN in the weights: %v", err)
	}
}

func TestFingerprint(t *testing.T) {
	changed := tiny.New("bert", 1)
	changed.Tensors["encoder.layer.1.output.dense.weight"].Data[5]++
	seen := map[string]bool{}
	for _, e := range []*transformer.Encoder{
		load(t, tiny.New("bert", 1), kernel.Float32),
		load(t, tiny.New("bert", 1), kernel.Float32), // the same in another folder
		load(t, tiny.New("bert", 1), kernel.Int8),
		load(t, changed, kernel.Float32),
		load(t, withPooling(tiny.New("bert", 1), `{"pooling_mode":"cls"}`), kernel.Float32),
	} {
		seen[e.Fingerprint()] = true
	}
	if len(seen) != 4 {
		t.Errorf("want 4 fingerprints, got %v", seen)
	}
}
