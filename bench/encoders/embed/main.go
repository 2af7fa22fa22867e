// Command embed runs the Go encoder for the parity and speed scripts in the folder above.
// It reads a JSON array of texts on standard input, and writes one JSON object.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"time"

	"threatlinker/internal/hub"
	"threatlinker/internal/kernel"
	"threatlinker/internal/transformer"
)

type report struct {
	Kernels    string      `json:"kernels"`
	Tokens     [][]int32   `json:"tokens,omitempty"`
	Embeddings [][]float32 `json:"embeddings,omitempty"`
	// Times are in seconds.
	Load    float64   `json:"load"`
	Batch   float64   `json:"batch"`
	Singles []float64 `json:"singles,omitempty"`
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "embed:", err)
		os.Exit(1)
	}
}

func run() error {
	name := flag.String("encoder", "", "Hugging Face name or folder")
	precision := flag.String("precision", "float32", "float32, int16 or int8")
	onlyTokens := flag.Bool("tokens", false, "only tokenize")
	singles := flag.Int("singles", 0, "how many of the texts to time one by one, before the batch")
	flag.Parse()
	var texts []string
	if err := json.NewDecoder(os.Stdin).Decode(&texts); err != nil {
		return err
	}

	start := time.Now()
	encoder, err := load(*name, *precision)
	if err != nil {
		return err
	}
	r := report{Kernels: kernel.Best().Name, Load: time.Since(start).Seconds()}
	if *onlyTokens {
		r.Tokens = encoder.Tokenize(texts...)
		return json.NewEncoder(os.Stdout).Encode(r)
	}
	for _, text := range texts[:min(*singles, len(texts))] {
		start = time.Now()
		if _, err := encoder.Embed(context.Background(), encoder.Tokenize(text), nil); err != nil {
			return err
		}
		r.Singles = append(r.Singles, time.Since(start).Seconds())
	}
	start = time.Now()
	embeddings, err := encoder.Embed(context.Background(), encoder.Tokenize(texts...), nil)
	if err != nil {
		return err
	}
	r.Batch = time.Since(start).Seconds()
	for i := range texts {
		r.Embeddings = append(r.Embeddings, embeddings.Row(i))
	}
	return json.NewEncoder(os.Stdout).Encode(r)
}

func load(name, precision string) (*transformer.Encoder, error) {
	files, err := hub.Open(context.Background(), name, hub.Options{Progress: os.Stderr})
	if err != nil {
		return nil, err
	}
	for _, p := range []kernel.Precision{kernel.Float32, kernel.Int16, kernel.Int8} {
		if p.String() == precision {
			return transformer.Load(files, transformer.Options{Precision: p})
		}
	}
	return nil, fmt.Errorf("unknown precision %q", precision)
}
