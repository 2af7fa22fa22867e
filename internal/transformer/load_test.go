package transformer_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"threatlinker/internal/hub"
	"threatlinker/internal/kernel"
	"threatlinker/internal/transformer"
	tiny "threatlinker/internal/transformer/transformertest"
)

// torchFile packs a pickle and its storages as torch.save does.
func torchFile(t *testing.T, pickle string, storages map[string][]float32) string {
	t.Helper()
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	put := func(name string, content any) {
		w, err := z.CreateHeader(&zip.FileHeader{Name: "archive/" + name, Method: zip.Store})
		if err == nil {
			err = binary.Write(w, binary.LittleEndian, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	put("data.pkl", []byte(pickle))
	for key, data := range storages {
		put("data/"+key, data)
	}
	if err := z.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// asPickle moves a model's weights into pytorch_model.bin, with each matrix as a transposed view.
func asPickle(t *testing.T, m *tiny.Model) *tiny.Model {
	t.Helper()
	pickle, storages := "ccollections\nOrderedDict\n)R", map[string][]float32{}
	for name, tensor := range m.Tensors {
		shape, strides, data := fmt.Sprintf("I%d\n", tensor.Shape[0]), "I1\n", slices.Clone(tensor.Data)
		if len(tensor.Shape) == 2 {
			rows, cols := int(tensor.Shape[0]), int(tensor.Shape[1])
			shape, strides = shape+fmt.Sprintf("I%d\n", cols), strides+fmt.Sprintf("I%d\n", rows)
			for i, v := range tensor.Data {
				data[i%cols*rows+i/cols] = v
			}
		}
		storages[name] = data
		storage := fmt.Sprintf("(S'storage'\nctorch\nFloatStorage\nS'%s'\nS'cpu'\nI%d\ntQ", name, len(data))
		pickle += fmt.Sprintf("S'%s'\nctorch._utils\n_rebuild_tensor_v2\n(%sI0\n(%st(%stI00\nNtRs", name, storage, shape, strides)
	}
	m.Tensors, m.Files["pytorch_model.bin"] = nil, torchFile(t, pickle+".", storages)
	return m
}

func TestOtherLayoutsGiveTheSameEncoder(t *testing.T) {
	want := embed(t, load(t, tiny.New("bert", 1), kernel.Float32), sample).Row(0)
	withHead := tiny.New("bert", 1)
	for name, tensor := range tiny.New("bert", 1).Tensors {
		delete(withHead.Tensors, name)
		withHead.Tensors["bert."+strings.NewReplacer("Norm.weight", "Norm.gamma", "Norm.bias", "Norm.beta").Replace(name)] = tensor
	}
	for name, m := range map[string]*tiny.Model{"pytorch_model.bin": asPickle(t, tiny.New("bert", 1)), "early names under a head": withHead} {
		if got := embed(t, load(t, m, kernel.Float32), sample).Row(0); !slices.Equal(got, want) {
			t.Errorf("%s: off by %g", name, distance(got, want))
		}
	}
}

func TestLoadNamesTheCause(t *testing.T) {
	set := func(key string, value any) func(*tiny.Model) { return func(m *tiny.Model) { m.Config[key] = value } }
	file := func(name, content string) func(*tiny.Model) { return func(m *tiny.Model) { m.Files[name] = content } }
	whole, err := os.ReadFile(filepath.Join(tiny.New("bert", 1).Save(t), "model.safetensors"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		change func(*tiny.Model)
		want   string
	}{
		{set("model_type", "distilbert"), `architecture "distilbert" is not supported`},
		{set("hidden_act", "relu"), `activation "relu"`},
		{set("position_embedding_type", "relative_key"), `"relative_key" is not supported`},
		{set("num_attention_heads", 0), "sizes"},
		{set("num_attention_heads", 7), "sizes"},
		{set("vocab_size", 9), "the network only 9"},
		{set("intermediate_size", 1<<30), "intermediate.dense.bias: its shape is [128]"},
		{set("num_hidden_layers", 1<<30), "encoder.layer.2.attention.self.query.bias: it is missing"},
		{file("config.json", "{"), "config.json: "},
		{file("modules.json", `[{"type":"models.Dense"}]`), `module "models.Dense"`},
		{file("modules.json", `[{"type":"Pooling","path":"../other"}]`), "not a file of the model"},
		{func(m *tiny.Model) { withPooling(m, `{"pooling_mode_lasttoken":true}`) }, `pooling "lasttoken"`},
		{func(m *tiny.Model) { delete(m.Files, "vocab.txt") }, "no tokenizer.json, and vocab.txt is missing"},
		{func(m *tiny.Model) { m.Tensors = nil }, "no model.safetensors, and pytorch_model.bin is missing"},
		{file("model.safetensors", string(whole[:len(whole)-1])), "model.safetensors: the file is truncated"},
		{file("model.safetensors", string(whole[:99])), "model.safetensors: the file is truncated"},
		{file("model.safetensors", ""), "model.safetensors: the file is truncated"},
		{func(m *tiny.Model) {
			asPickle(t, m).Files["pytorch_model.bin"] = m.Files["pytorch_model.bin"][:9000]
		}, "pytorch_model.bin: the file is truncated"},
		{func(m *tiny.Model) {
			m.Tensors, m.Files["pytorch_model.bin"] = nil, torchFile(t, "cbuiltins\nprint\n(S'hello'\ntR.", nil)
		}, "holds more than tensors (class not found: builtins print)"},
	} {
		m := tiny.New("bert", 1)
		c.change(m)
		if _, err := transformer.Load(hub.Folder(m.Save(t)), transformer.Options{Precision: kernel.Int16}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
