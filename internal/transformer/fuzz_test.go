package transformer

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"threatlinker/internal/hub"
	"threatlinker/internal/kernel"
	tiny "threatlinker/internal/transformer/transformertest"
)

func writeFile(tb testing.TB, path string, content []byte) {
	tb.Helper()
	if err := os.WriteFile(path, content, 0o644); err != nil {
		tb.Fatal(err)
	}
}

// readAll reads the tensors that a network could ask for. Each must fill its buffer, or fail.
func readAll(t *testing.T, c checkpoint) {
	for name, tensor := range c {
		size := 1
		for _, n := range tensor.shape {
			size *= min(max(n, 0), 1<<10)
		}
		if len(tensor.shape) < 1 || len(tensor.shape) > 2 || size == 0 || size >= 1<<10 {
			continue
		}
		const untouched = -123.456
		dst := make([]float32, size)
		if dst[size-1] = untouched; tensor.read(dst) == nil && dst[size-1] == untouched {
			t.Errorf("%s was read in part", name)
		}
	}
}

func FuzzSafetensors(f *testing.F) {
	f.Add(`{"a":{"dtype":"F32","shape":[2,2],"data_offsets":[0,16]},"b":{"dtype":"BF16","shape":[4],"data_offsets":[16,24]}}`, uint8(24))
	f.Fuzz(func(t *testing.T, header string, size uint8) {
		file := append([]byte{byte(len(header)), byte(len(header) >> 8), 0, 0, 0, 0, 0, 0}, header...)
		if c, err := parseSafetensors(append(file, make([]byte, size)...)); err == nil {
			readAll(t, c)
		}
	})
}

// FuzzPickle changes the view that a tensor takes of a storage of four numbers.
func FuzzPickle(f *testing.F) {
	f.Add(0, []byte{2, 2}, []byte{2, 1}, 1)
	path := filepath.Join(f.TempDir(), "pytorch_model.bin")
	f.Fuzz(func(t *testing.T, offset int, shape, strides []byte, scale int) {
		tuple := func(numbers []byte, scale int) (items string) {
			for _, n := range numbers {
				items += fmt.Sprintf("I%d\n", int(int8(n))*scale)
			}
			return "(" + items + "t"
		}
		pickle := fmt.Sprintf("ccollections\nOrderedDict\n)RS'w'\nctorch._utils\n_rebuild_tensor_v2\n"+
			"((S'storage'\nctorch\nFloatStorage\nS'0'\nS'cpu'\nI4\ntQI%d\n%s%sI00\nNtRs.", offset, tuple(shape, 1), tuple(strides, scale))
		writeFile(t, path, torchZip(pickle, make([]byte, 16)))
		if c, err := parsePickle(path); err == nil {
			readAll(t, c)
		}
	})
}

func torchZip(pickle string, storage []byte) []byte {
	var file bytes.Buffer
	z := zip.NewWriter(&file)
	for name, content := range map[string][]byte{"archive/data.pkl": []byte(pickle), "archive/data/0": storage} {
		w, _ := z.CreateHeader(&zip.FileHeader{Name: name}) // writing to memory cannot fail
		_, _ = w.Write(content)
	}
	_ = z.Close()
	return file.Bytes()
}

func TestDamagedPickleIsAnError(t *testing.T) {
	good := torchZip("B\x04\x00\x00\x00text.", []byte("weights"))
	path := filepath.Join(t.TempDir(), "pytorch_model.bin")
	for name, file := range map[string][]byte{
		"empty":           nil,
		"zeros":           make([]byte, 4096),
		"changed weights": bytes.Replace(good, []byte("weights"), []byte("heights"), 1),
		"changed length":  bytes.Replace(good, []byte("\x00text"), []byte("\x8ctext"), 1),
	} {
		writeFile(t, path, file)
		if _, err := parsePickle(path); err == nil || !strings.Contains(err.Error(), "fetch it again") {
			t.Errorf("%s: got error %v", name, err)
		}
	}
	writeFile(t, path, good)
	if _, err := parsePickle(path); err != nil {
		t.Error(err)
	}
}

// FuzzConfig loads good weights under any config.json. Whatever is accepted must embed a text.
func FuzzConfig(f *testing.F) {
	var dirs []string
	for i, family := range []string{"bert", "roberta", "mpnet"} {
		m := tiny.New(family, 1)
		config, _ := json.Marshal(m.Config) // Save has checked it
		dirs = append(dirs, m.Save(f))
		f.Add(uint8(i), config)
	}
	f.Fuzz(func(t *testing.T, which uint8, config []byte) {
		dir := dirs[int(which)%len(dirs)]
		writeFile(t, filepath.Join(dir, "config.json"), config)
		e, err := Load(hub.Folder(dir), Options{Precision: kernel.Float32})
		if err != nil {
			return
		}
		if embeddings, err := e.Embed(t.Context(), e.Tokenize("a heap overflow"), nil); err == nil && embeddings.Cols != tiny.Hidden {
			t.Errorf("an embedding has %d numbers", embeddings.Cols)
		}
	})
}
