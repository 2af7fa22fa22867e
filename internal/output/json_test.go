package output

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	v2 "encoding/json/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"threatlinker"
	"threatlinker/internal/report/reporttest"
	"threatlinker/internal/testenv"
)

const resultSchema = "../../docs/result.schema.json"

func decode[T any](t fataler, data []byte) (v T) {
	must(t, json.Unmarshal(data, &v))
	return v
}

func validate(t *testing.T, compiler *jsonschema.Compiler, location string, document []byte) {
	t.Helper()
	schema, err := compiler.Compile(location)
	must(t, err)
	if err := schema.Validate(decode[any](t, document)); err != nil {
		t.Errorf("%v\nin %s", err, document)
	}
}

// The reference is a second library, which writes nil lists as [] by itself.
func TestJSONLinesAgreeWithAnotherEncoder(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		r := rapid.Make[threatlinker.Result]().Draw(t, "result")
		r.Description = string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		if rapid.Bool().Draw(t, "nil lists") {
			r.Aliases, r.CWE, r.CAPEC = nil, nil, []threatlinker.Link{{}}
		}
		want, err := v2.Marshal(r, jsontext.AllowInvalidUTF8(true))
		must(t, err)
		got := render(t, "jsonl", []threatlinker.Result{r}, Options{})
		if !reflect.DeepEqual(decode[any](t, got), decode[any](t, want)) || bytes.Count(got, []byte("\n")) != 1 {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	})
}

func TestJSONMatchesItsSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	scan := reporttest.Scan()
	document := render(t, "json", scan, testOptions())
	validate(t, compiler, resultSchema, document)
	validate(t, compiler, resultSchema, render(t, "json", nil, testOptions()))
	for line := range bytes.Lines(render(t, "jsonl", scan, Options{})) {
		validate(t, compiler, resultSchema+"#/$defs/result", line)
	}
	if got := decode[struct{ Results []threatlinker.Result }](t, document).Results; len(got) != len(scan) || got[4].ID != scan[4].ID {
		t.Errorf("got %+v", got)
	}
	if !reflect.DeepEqual(scan, reporttest.Scan()) {
		t.Error("writing changed the caller's results")
	}
}

func TestSchemaNamesEveryField(t *testing.T) {
	data, err := os.ReadFile(resultSchema)
	must(t, err)
	defs := decode[map[string]any](t, data)["$defs"].(map[string]any)
	var check func(reflect.Type, map[string]any)
	check = func(typ reflect.Type, schema map[string]any) {
		if ref, ok := schema["$ref"].(string); ok {
			schema = defs[strings.TrimPrefix(ref, "#/$defs/")].(map[string]any)
		}
		switch typ.Kind() {
		case reflect.Pointer:
			check(typ.Elem(), schema)
		case reflect.Slice:
			check(typ.Elem(), schema["items"].(map[string]any))
		case reflect.Struct:
			for field := range typ.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if property, ok := schema["properties"].(map[string]any)[name].(map[string]any); ok {
					check(field.Type, property)
				} else if field.IsExported() && name != "-" {
					t.Errorf("the schema lacks %s.%s", typ, field.Name)
				}
			}
		}
	}
	check(reflect.TypeFor[threatlinker.Meta](), defs["meta"].(map[string]any))
	check(reflect.TypeFor[threatlinker.Result](), defs["result"].(map[string]any))
}
