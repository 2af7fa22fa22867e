package model

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestDefaultSurvivesEncoding(t *testing.T) {
	m, err := Decode(embedded) // which, unlike Default, tests the header
	if err != nil {
		t.Fatal(err)
	}
	if len(embedded) > 16<<20 {
		t.Errorf("the embedded model has %d bytes", len(embedded))
	}
	for _, e := range m.Catalog.Entries {
		if e.Prose != nil {
			t.Fatalf("the model carries the prose of %s", e.ID)
		}
	}
	var file bytes.Buffer
	if err := m.Encode(&file); err != nil {
		t.Fatal(err)
	}
	again, err := Decode(file.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	again.Version = m.Version
	if !reflect.DeepEqual(m, again) {
		t.Error("the model changed")
	}
}

func TestDamageIsNamed(t *testing.T) {
	changed := func(at int) []byte {
		data := bytes.Clone(embedded)
		data[at] ^= 4
		return data
	}
	m, _ := Default()
	misfit := *m
	misfit.Bias = misfit.Bias[1:]
	var misfitFile bytes.Buffer
	if err := misfit.Encode(&misfitFile); err != nil {
		t.Fatal(err)
	}
	for want, data := range map[string][]byte{
		"not a model file":        nil,
		"unexpected EOF":          embedded[:sumAt],
		"checksum does not match": changed(len(embedded) / 2),
		"damaged":                 embedded[:len(embedded)-1],
		"has format 6":            changed(len(magic)),
		"has format 0":            slices.Concat([]byte(magic), make([]byte, 4), embedded[sumAt:]),
		"do not fit together":     misfitFile.Bytes(),
	} {
		if _, err := Decode(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
