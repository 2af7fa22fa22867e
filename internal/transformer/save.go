package transformer

import (
	"encoding/binary"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/nlpodyssey/safetensors"
)

// WriteWeights writes a trainable network's model.safetensors.
func (b *Base) WriteWeights(w io.Writer) error {
	views := map[string]safetensors.TensorView{}
	for _, p := range b.Weights.Params {
		var shape []uint64
		for _, n := range p.Shape {
			shape = append(shape, uint64(n))
		}
		size := len(p.Data) / len(p.Names)
		for i, name := range p.Names {
			data, err := binary.Append(nil, binary.LittleEndian, p.Data[i*size:][:size])
			if err == nil {
				views[name], err = safetensors.NewTensorView(safetensors.F32, shape, data)
			}
			if err != nil {
				return err
			}
		}
	}
	return safetensors.SerializeToWriter(views, map[string]string{"format": "pt"}, w)
}

// Files returns by name the other files of the network's folder: its tokenizer's, and config.json with more settings.
func (b *Base) Files(more map[string]any) (map[string][]byte, error) {
	var old map[string]jsontext.Value // as written, since transformers tells 1.0 from 1
	if err := b.files.JSON("config.json", &old); err != nil {
		return nil, err
	}
	config := map[string]any{}
	for key, value := range old {
		if !slices.Contains([]string{"_name_or_path", "_num_labels", "num_labels", "dtype", "torch_dtype"}, key) {
			config[key] = value
		}
	}
	maps.Copy(config, b.changes)
	maps.Copy(config, more)
	data, err := json.Marshal(config, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return nil, err
	}

	files := map[string][]byte{"config.json": append(data, '\n')}
	names := []string{"tokenizer_config.json", "tokenizer.json"}
	if _, err := b.files("tokenizer.json"); err != nil {
		names = append(names, "vocab.txt", "vocab.json", "merges.txt", "added_tokens.json")
	}
	for _, name := range names {
		if data, err := b.files.Read(name); err == nil {
			files[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}
