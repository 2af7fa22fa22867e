package transformer

import (
	"archive/zip"
	"bytes"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// vectorPickle lists one tensor, w, over a storage of the declared length.
func vectorPickle(length int, shape, strides string) string {
	return fmt.Sprintf("}S'w'\nctorch._utils\n_rebuild_tensor_v2\n((S'storage'\nctorch\nFloatStorage\nS'0'\nS'cpu'\nI%d\ntQI0\n(%st(%stI00\nNtRs.",
		length, shape, strides)
}

func legacyFile(pickle, storage string) []byte {
	return []byte("\x80\x02N.N.N." + pickle + "(S'0'\nl." + storage)
}

func TestCraftedPickleTakesLittleMemory(t *testing.T) {
	const terabyte, one = "\x00\x00\x00\x00\x00\x01\x00\x00", "\x00\x00\x80\x3f"
	var bomb bytes.Buffer
	z := zip.NewWriter(&bomb)
	w, _ := z.Create("archive/data/0") // writing to memory cannot fail
	_, _ = w.Write(make([]byte, 1<<20))
	_ = z.Close()
	good := vectorPickle(1, "K\x01", "K\x01")
	path := filepath.Join(t.TempDir(), "pytorch_model.bin")
	for name, c := range map[string]struct {
		file []byte
		want string // the error, if any
	}{
		"long string":       {torchZip("\x8e"+terabyte+strings.Repeat(".", 999), nil), "too long"},
		"long header":       {[]byte("\x80\x02X\xff\xff\xff\xff."), "truncated"},
		"endless marks":     {torchZip(strings.Repeat("(", 1<<20), nil), "too long"},
		"zip bomb":          {bomb.Bytes(), "declares more"},
		"repeated number":   {torchZip(vectorPickle(1, "I2000000000\n", "K\x00"), []byte(one)), "declares more"},
		"many dimensions":   {torchZip(vectorPickle(1, strings.Repeat("K\x01", 99), ""), nil), "dimensions"},
		"long legacy data":  {legacyFile(good, terabyte+one), "declares more"},
		"legacy":            {legacyFile(good, "\x01\x00\x00\x00\x00\x00\x00\x00"+one), ""},
		"overstated frame":  {torchZip("\x95"+terabyte+good, []byte(one)), ""},
		"overstated length": {torchZip(vectorPickle(2e9, "K\x01", "K\x01"), []byte(one)), ""},
	} {
		writeFile(t, path, c.file)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		weights, err := parsePickle(path)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 64<<20 {
			t.Errorf("%s: %d bytes were allocated", name, used)
		}
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got error %v, want %q", name, err, c.want)
		} else if got := make([]float32, 1); err == nil && (weights["w"].read(got) != nil || !slices.Equal(got, []float32{1})) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
